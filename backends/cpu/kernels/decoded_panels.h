// Coded weights as the B of gemm.h, for activations that must stay floats.
#pragma once

#include "backends/cpu/kernels/vec.h"
#include "runtime/index_math.h"

namespace ingot::rt {

template <int bits, class Scale>
struct DecodedPanels {
  static constexpr bool is_packed = false;

  const uint8_t* codes;  ///< [panels][k][tile_n]. With 4 bits, a byte holds two values of k.
  const Scale* scales;   ///< [panels][blocks][tile_n]
  const float* zeros;    ///< Likewise, or null if all are the middle code.
  Index k, block;

  template <int tile_n>
  const float* panel(Index /*batch*/, Index column, Index first_k, Index /*columns*/, Index depth,
                     float* room) const {
    constexpr int per_byte = bits == 4 ? 2 : 1;
    const uint8_t* const own = codes + column * ceil_div(k, per_byte);
    for (Index term = first_k, end = first_k; term < first_k + depth; term = end) {
      end = min((term / block + 1) * block, first_k + depth);
      const Index parameters = column * ceil_div(k, block) + term / block * tile_n;
#pragma GCC unroll 4
      for (Index lane = 0; lane < tile_n; lane += width) {
        const Vec scale = load(scales + parameters + lane);
        const Vec zero = zeros ? load(zeros + parameters + lane) : splat(float{1 << (bits - 1)});
        const auto put = [&](Index i, I32 code) INGOT_INLINE_LAMBDA {
          store(room + (i - first_k) * tile_n + lane, (cast<float>(code) - zero) * scale);
        };
        const auto byte_of = [&](uint64_t i) INGOT_INLINE_LAMBDA {
          return load(own + i / per_byte * tile_n + lane);
        };
        Index i = term;
        if (i % per_byte != 0) put(i, byte_of(i) >> 4), ++i;
#pragma GCC unroll 4
        for (; per_byte == 2 && i + 1 < end; i += 2) {
          const I32 both = byte_of(i);
          put(i, both & 15);
          put(i + 1, both >> 4);
        }
        for (; i < end; ++i) put(i, per_byte == 2 ? byte_of(i) & 15 : byte_of(i));
      }
    }
    return room;
  }
};

}  // namespace ingot::rt
