// The ways in which CPUs multiply bytes. Each has a file in backends/cpu/kernels/dots/.
#pragma once

#include <span>
#include <string_view>

#include "targets/device_profile.h"

namespace ingot {

struct DotProduct {
  std::string_view name;  ///< In a profile. Empty for what the instruction set has in any case.
  std::string_view instruction_set, file;
  /// One instruction multiplies `rows` by `depth` bytes with `depth` by lanes / `rows`.
  int rows, depth;
  bool mixes_signs;  ///< One operand is unsigned. Otherwise both are signed.
  /// As in `InstructionSet`. Only an artifact that multiplies bytes asks for them.
  std::string_view needs{}, test{};
  bool (*is_here)() = nullptr;
  int cores = 0;  ///< If not 0, only the first so many have it.

  /// Whether it adds pairs of products in 16 bits, which the kernels must keep from saturating.
  bool sums_pairs() const { return file == "pairs"; }
  bool has_tiles() const { return file == "amx"; }
};

/// Those of one instruction set run from the slowest to the fastest.
std::span<const DotProduct> dot_products();

const DotProduct& dot_product_of(const DeviceProfile& profile);

}  // namespace ingot
