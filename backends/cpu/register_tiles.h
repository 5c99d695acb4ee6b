// How a profile's registers hold the sums of a product.
#pragma once

#include <optional>

#include "targets/device_profile.h"

namespace ingot::cpu {

/// A pack is what kernels compute on: one vector register, or a group of them.
struct Packs {
  int lanes;  ///< The floats in one.
  int count;  ///< How many the registers hold.

  explicit Packs(const DeviceProfile& profile);

  /// The most rows of a tile that is `vectors` packs wide.
  int tile_rows(int vectors) const;
  /// The width in packs of the tile that loads the least for each multiply-add.
  int best_tile_vectors() const;
};

/// The most rows of a panel that tiles should use at a time, if it is too wide to come from L2 as
/// fast as they use it. That many stay in L1.
std::optional<int64_t> resident_panel_rows(int tile_n, int64_t l1_bytes);

/// How many independent sums keep the pipes busy.
int sums_in_flight(const DeviceProfile& profile);

}  // namespace ingot::cpu
