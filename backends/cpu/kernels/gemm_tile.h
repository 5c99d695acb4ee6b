// The innermost loop of a product: a register tile of A's rows times one panel of B.
#pragma once

#include "backends/cpu/kernels/lanes.h"

namespace ingot::rt {

template <int rows, int vectors>
struct Tile {
  Vec sums[rows][vectors];
};

/// Memory to ask for while a tile runs: `step` bytes further for each `stretch` of its own panel.
struct Prefetch {
  static constexpr Index cache_line = 64, stretch = 2 * cache_line;

  const char* next;
  Index step;

  /// The step with which that many tiles together fetch one panel.
  static Index step_for(Index tiles) { return min(ceil_div(stretch, tiles), cache_line); }

  INGOT_KERNEL_INLINE void advance() {
    __builtin_prefetch(next, 0, 2);
    next += step;
  }
  /// For a `step` that is a tile's share of that many bytes of its own panel.
  template <Index bytes>
  INGOT_KERNEL_INLINE void share() {
    constexpr Index lines = bytes > 4 * cache_line ? bytes / (4 * cache_line) : 1;
#pragma GCC unroll 8
    for (Index i = 0; i < lines; ++i) __builtin_prefetch(next + step * i / lines, 0, 2);
    next += step;
  }

  /// Goes on to the share of the next tile.
  INGOT_KERNEL_INLINE void pass(Index panel_bytes) { next += panel_bytes / stretch * step; }
};

struct NoPrefetch {
  void advance() {}
};

/// Independent sums that keep the FMA units busy.
inline constexpr int sums_in_flight = INGOT_SUMS_IN_FLIGHT;

/// `a[r]` points to row r of A, whose elements are `a_step` apart. The panel holds `depth` rows
/// of `pitch` packs, of which the first `vectors` count.
template <int rows, int vectors, int pitch = vectors, class Step, class B, class Fetcher = Prefetch>
INGOT_KERNEL_INLINE Tile<rows, vectors> multiply_tile(const float* const* a, Step a_step,
                                                      const B* panel, Index depth,
                                                      Fetcher prefetch) {
  constexpr int unroll = 4;
  // A small tile has too few sums, so it keeps separate ones for neighbouring values of k.
  constexpr int phases =
      rows * vectors * 4 <= sums_in_flight ? 4 : (rows * vectors < sums_in_flight ? 2 : 1);
  Vec sums[phases][rows][vectors] = {};
  const auto add_products = [&](int phase, Index k, const B* b_row) INGOT_INLINE_LAMBDA {
    Vec b[vectors];
#pragma GCC unroll 8
    for (int v = 0; v < vectors; ++v) b[v] = cast<float>(load(b_row + v * width));
#pragma GCC unroll 32
    for (int r = 0; r < rows; ++r) {
      const float x = a[r][k * a_step];
#pragma GCC unroll 8
      for (int v = 0; v < vectors; ++v) accumulate(sums[phase][r][v], x, b[v]);
    }
  };

  constexpr Index row_bytes = sizeof(B) * pitch * width;
  const Index unrolled = depth & -unroll;
  for (Index k = 0; k < unrolled; k += unroll, panel += unroll * pitch * width) {
#pragma GCC unroll 4
    for (int i = 0; i < unroll; ++i) {
      const Index stretches = ceil_div((i + 1) * row_bytes, Prefetch::stretch) -
                              ceil_div(i * row_bytes, Prefetch::stretch);
#pragma GCC unroll 4
      for (Index j = 0; j < (rows > 1 ? stretches : 0); ++j) prefetch.advance();
      add_products(i % phases, k + i, panel + i * pitch * width);
    }
  }
#pragma GCC unroll 1
  for (Index k = unrolled; k < depth; ++k, panel += pitch * width) add_products(0, k, panel);

  Tile<rows, vectors> tile;
#pragma GCC unroll 32
  for (int i = 0; i < rows * vectors; ++i) {
    const int r = i / vectors, v = i % vectors;
    Vec sum = sums[0][r][v];
#pragma GCC unroll 4
    for (int phase = 1; phase < phases; ++phase) sum += sums[phase][r][v];
    tile.sums[r][v] = sum;
  }
  return tile;
}

/// A tile of `count` rows, at most `rows`, into memory. It has no epilogue, so products share it.
template <int rows, int vectors, int pitch = vectors, class Step, class B>
[[gnu::noinline]] void multiply_edge(int count, const float* const* a, Step a_step, const B* panel,
                                     Index depth, Prefetch prefetch, Vec* sums) {
  if constexpr (rows > 1) {
    if (count < rows)
      return multiply_edge<rows - 1, vectors, pitch>(count, a, a_step, panel, depth, prefetch,
                                                     sums);
  }
  const Tile<rows, vectors> tile =
      multiply_tile<rows, vectors, pitch>(a, a_step, panel, depth, prefetch);
#pragma GCC unroll 32
  for (int i = 0; i < rows * vectors; ++i)
    sums[i / vectors * pitch + i % vectors] = tile.sums[i / vectors][i % vectors];
}

}  // namespace ingot::rt
