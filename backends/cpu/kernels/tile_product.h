// Two by two tiles of exact sums: the innermost loop of the products of bytes on tile registers.
#pragma once

#include "backends/cpu/kernels/dot_product.h"

namespace ingot::rt {

inline constexpr int tile_half = TileRegisters::most_rows, tile_columns = 2 * width;
inline constexpr Index tile_step = TileRegisters::row_bytes, panel_step = tile_columns * tile_step;

/// Where two halves of rows lie. Their terms come in `lines`, each of some steps.
struct TileRows {
  const uint8_t* upper;
  Index lower, pitch;  ///< From the first row to the first of the lower half, and to the second.
  Index steps, step;
  Index lines = 1, line = 0;
};

/// What the sums hold before: nothing, a first row that all start from, or a start for each row.
enum class Starts : uint8_t { none, one_row, all_rows };

/// Leaves the first rows of `sums` with what takes those zeros of A out.
INGOT_KERNEL_INLINE void start_without_zeros(int32_t* sums, const int32_t* column_sums,
                                             const int16_t* zeros, int count) {
  for (int r = 0; r < count; ++r) {
    for (int c = 0; c < tile_columns; c += width)
      store(sums + r * longest_span + c, load(column_sums + c) * -zeros[r]);
  }
}

/// `fetch()` is called at each step.
template <bool is_signed, bool both_halves, class Fetch>
INGOT_KERNEL_INLINE void multiply_tiles(const TileRows a, const int8_t* codes, Starts starts,
                                        int32_t* sums, Fetch fetch) {
  using Tiles = TileRegisters;
  constexpr int a0 = Tiles::first_a, b0 = Tiles::first_b;
  constexpr Index sums_pitch = longest_span * sizeof(int32_t), codes_pitch = 2 * step_bytes;
  const auto corner = [&](int tile, Index rows) {
    return sums + tile / 2 * rows * longest_span + tile % 2 * width;
  };
  with_indices<both_halves ? 4 : 2>([&]<int... tiles>() INGOT_INLINE_LAMBDA {
    if (starts == Starts::none)
      (Tiles::clear<tiles>(), ...);
    else if (starts == Starts::one_row)
      (Tiles::load<tiles>(corner(tiles, 0), 0), ...);
    else
      (Tiles::load<tiles>(corner(tiles, tile_half), sums_pitch), ...);
  });
  for (Index line = 0; line < a.lines; ++line) {
    const uint8_t* terms = a.upper + line * a.line;
    for (Index left = a.steps; left > 0; --left, terms += a.step, codes += panel_step) {
      fetch();
      Tiles::stream<b0>(codes, codes_pitch);
      Tiles::load<a0>(terms, a.pitch);
      Tiles::add<0, a0, b0, is_signed>();
      Tiles::stream<b0 + 1>(codes + step_bytes, codes_pitch);
      Tiles::add<1, a0, b0 + 1, is_signed>();
      if constexpr (both_halves) {
        Tiles::load<a0 + 1>(terms + a.lower, a.pitch);
        Tiles::add<2, a0 + 1, b0, is_signed>();
        Tiles::add<3, a0 + 1, b0 + 1, is_signed>();
      }
    }
  }
  with_indices<both_halves ? 4 : 2>([&]<int... tiles>() INGOT_INLINE_LAMBDA {
    (Tiles::store<tiles>(corner(tiles, tile_half), sums_pitch), ...);
  });
}

}  // namespace ingot::rt
