// Products of bytes in plain 32-bit arithmetic.
#pragma once

#include "backends/cpu/kernels/vec.h"

namespace ingot::rt {

struct Dot {
  static constexpr int rows = 1, depth = 4;
  static constexpr bool mixes_signs = false, sums_pairs = false;
  using Weights = I32;

  INGOT_KERNEL_INLINE static const int8_t* load_rows(const uint8_t* from) {
    return reinterpret_cast<const int8_t*>(from);
  }

  template <bool a_is_unsigned>
  INGOT_KERNEL_INLINE static void add(I32& sums, const int8_t* a, Weights weights) {
#pragma GCC unroll 4
    for (int i = 0; i < depth; ++i) sums += (weights << (24 - 8 * i) >> 24) * int32_t{a[i]};
  }
};

}  // namespace ingot::rt
