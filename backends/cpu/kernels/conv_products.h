// The product inside a convolution: rows in scratch memory times one panel of weights, into
// scratch memory. It knows neither images nor an epilogue, so all convolutions share its code.
#pragma once

#include "backends/cpu/kernels/gemm_tile.h"

namespace ingot::rt {

/// The register tile: `m` rows by `n` columns. Unless `k` is 0, it takes at most that many terms at
/// a time, so that their part of the panel stays in L1.
struct ConvTile {
  int m, n, k;
};

template <class Weight = float>
struct RowsTimesPanel {
  const float* rows;  ///< Each holds `depth` terms, and they are `pitch` apart.
  Index pitch, count, depth;
  const Weight* panel;
  const Weight* next_panel;  ///< It is prefetched meanwhile.
  Vec* sums;                 ///< [count][tile.n / width]
  bool adds = false;         ///< Whether `sums` holds partial sums already.
};

/// The first `count` of the rows, which is at most `most`.
template <int most, int vectors, class Weight>
INGOT_KERNEL_INLINE void multiply_first_rows(int count, const RowsTimesPanel<Weight>& p,
                                             Prefetch prefetch) {
  if constexpr (most > 1) {
    if (count < most) return multiply_first_rows<most - 1, vectors>(count, p, prefetch);
  }
  const float* rows[most];
#pragma GCC unroll 32
  for (int r = 0; r < most; ++r) rows[r] = p.rows + r * p.pitch;
  Tile<most, vectors> tile = multiply_tile<most, vectors>(rows, 1_c, p.panel, p.depth, prefetch);
  if (p.adds) {
#pragma GCC unroll 64
    for (int i = 0; i < most * vectors; ++i) tile.sums[i / vectors][i % vectors] += p.sums[i];
  }
#pragma GCC unroll 64
  for (int i = 0; i < most * vectors; ++i) p.sums[i] = tile.sums[i / vectors][i % vectors];
}

template <ConvTile tile, class Weight>
[[gnu::noinline]] void multiply_terms(RowsTimesPanel<Weight> p) {
  constexpr int vectors = tile.n / width;
  Index tiles = ceil_div(p.count, tile.m);
  Prefetch prefetch{reinterpret_cast<const char*>(p.next_panel), Prefetch::step_for(tiles)};
  for (; tiles > 0; --tiles) {
    // A short tile would idle the FMA units, so the last few share what is missing.
    const Index count = p.count > (tile.m - 1) * tiles ? tile.m : ceil_div(p.count, tiles);
    multiply_first_rows<tile.m, vectors>(static_cast<int>(count), p, prefetch);
    p.count -= count;
    p.rows += count * p.pitch;
    p.sums += count * vectors;
    prefetch.pass(p.depth * tile.n * sizeof(Weight));
  }
}

template <ConvTile tile, class Weight = float>
INGOT_KERNEL_INLINE void multiply_rows(RowsTimesPanel<Weight> p) {
  for (Index parts = tile.k == 0 ? 1 : ceil_div(p.depth, tile.k); parts > 1; --parts) {
    RowsTimesPanel<Weight> part = p;
    part.depth = (p.depth / parts + 3) & -4;
    part.next_panel = p.panel + part.depth * tile.n;
    multiply_terms<tile>(part);
    p.rows += part.depth;
    p.depth -= part.depth;
    p.panel = part.next_panel;
    p.adds = true;
  }
  multiply_terms<tile>(p);
}

}  // namespace ingot::rt
