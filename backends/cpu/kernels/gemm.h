// sink(batch, m, n) takes the sum over k of a(batch, m, k) * b(batch, k, n).
//
// A is f32 and read in place. A block of it stays in L2 while panels of B pass by; the block's
// tiles use one panel after another, and prefetch the next as they go.
#pragma once

#include "backends/cpu/kernels/gemm_panels.h"
#include "backends/cpu/kernels/gemm_split.h"
#include "backends/cpu/kernels/gemm_symmetry.h"
#include "backends/cpu/kernels/gemm_tile.h"
#include "backends/cpu/kernels/map.h"
#include "backends/cpu/kernels/paired_sink.h"

namespace ingot::rt {

/// What shapes the code.
struct GemmTile {
  int m, n;
  bool blocks_k;  ///< False if K is never longer than one block.
};

/// What only steers the loops, so that any number of choices share one copy of the code. A panel
/// of B and the partial sums, m by n, must fit the pool's scratch.
struct GemmBlocks {
  Index m;  ///< A multiple of the tile's.
  Index n;  ///< Likewise. It bounds the partial sums between blocks of K.
  Index k;
  Sharing sharing = Sharing::best;
};

template <GemmTile shape, class N, class K, class A, class B, class Sink, class Mirror>
struct GemmWorker {
  static constexpr int tile_m = shape.m, tile_n = shape.n, vectors = tile_n / width;
  static constexpr bool has_one_k_block = !shape.blocks_k;
  /// The packs of the last panel that hold columns.
  static constexpr int last_vectors = [] {
    if constexpr (is_fixed<N>)
      return static_cast<int>((N::value + tile_n - 1) % tile_n) / width + 1;
    return vectors;
  }();

  GemmBlocks blocks;
  N n;
  K k;
  A a;
  B b;
  Sink sink;
  Mirror symmetry;
  float* scratch;  ///< A panel, if B is packed here; then the partial sums.

  /// One pass of some rows over one panel.
  template <class Element>
  struct Pass {
    Index batch, column, first_k, depth;
    const Element* panel;
    bool adds_partial, is_last;
  };

  void run(Index batch, Index row_begin, Index row_end, Index column_begin,
           Index column_end) const {
    const Index all_rows = row_end - row_begin;
    const Index block_m = all_rows <= blocks.m
                              ? all_rows
                              : ceil_div(all_rows, ceil_div(all_rows, blocks.m) * tile_m) * tile_m;
    const Index block_n = has_one_k_block ? column_end : blocks.n;
    for (Index row = row_begin; row < row_end; row += block_m) {
      for (Index column = column_begin; column < column_end; column += block_n) {
        run_block(batch, row, min(row + block_m, row_end), column,
                  min(column + block_n, column_end), column_begin, column_end);
      }
    }
  }

  INGOT_KERNEL_INLINE void run_block(Index batch, Index row_begin, Index row_end, Index begin,
                                     Index end, Index part_begin, Index part_end) const {
    const Index prefetch_step =
        B::is_packed ? Prefetch::step_for(ceil_div(row_end - row_begin, tile_m)) : 0;
    Index first_k = 0;
    do {
      const Index depth = has_one_k_block ? k : min(k - first_k, blocks.k);
      const bool is_last = has_one_k_block || first_k + depth == k;
      Vec* partial = reinterpret_cast<Vec*>(scratch + (B::is_packed ? 0 : blocks.k * tile_n));
      for (Index column = begin; column < end; column += tile_n) {
        const auto* panel =
            b.template panel<tile_n>(batch, column, first_k, n - column, depth, scratch);
        const auto* next = panel;
        if constexpr (B::is_packed) {
          const Index after_block = is_last ? (end < part_end ? end : part_begin) : begin;
          next = column + tile_n < end
                     ? b.template panel<tile_n>(batch, column + tile_n, first_k, 0, 0, nullptr)
                     : b.template panel<tile_n>(batch, after_block, is_last ? 0 : first_k + depth,
                                                0, 0, nullptr);
        }
        const Pass<decltype(element_of(panel))> pass{batch, column,      first_k, depth,
                                                     panel, first_k > 0, is_last};
        constexpr bool is_symmetric = !same<Mirror, NoSymmetry>;
        run_panel(pass, is_symmetric ? max(row_begin, column) : row_begin, row_end,
                  {reinterpret_cast<const char*>(next), prefetch_step}, partial);
        if constexpr (is_symmetric) {
          if (is_last && column + tile_n < row_end)
            symmetry.template mirror<tile_n>(batch, max(row_begin, column + tile_n), row_end,
                                             column);
        }
        partial += blocks.m * vectors;
      }
      first_k += depth;
    } while (first_k < k);
  }

  template <class T>
  static T element_of(const T*);

  template <class Element>
  INGOT_KERNEL_INLINE void run_panel(const Pass<Element>& pass, Index row, Index row_end,
                                     Prefetch prefetch, Vec* partial) const {
    const Index panel_bytes = pass.depth * tile_n * sizeof(Element);
    if constexpr (!is_paired<Sink>) {
      // A very short last tile would idle the FMA units, so it evens out with the one before.
      const Index short_rows = (row_end - row) % tile_m;
      const Index whole_end =
          short_rows > 0 && short_rows * vectors < sums_in_flight ? row_end - tile_m : row_end;
      for (; pass.column + tile_n <= n && row + tile_m <= whole_end;
           row += tile_m, partial += tile_m * vectors, prefetch.pass(panel_bytes))
        run_whole_tile(pass, row, prefetch, partial);
    }
    while (row < row_end) {
      const Index left = row_end - row,
                  count = left >= 2 * tile_m ? tile_m : (left > tile_m ? (left + 1) / 2 : left);
      run_edge_tile(pass, row, static_cast<int>(count), prefetch, partial);
      row += count;
      partial += count * vectors;
      prefetch.pass(panel_bytes);
    }
  }

  template <class Element>
  INGOT_KERNEL_INLINE void run_whole_tile(const Pass<Element>& pass, Index row, Prefetch prefetch,
                                          Vec* partial) const {
    const float* rows[tile_m];
#pragma GCC unroll 32
    for (int r = 0; r < tile_m; ++r) rows[r] = a.at(pass.batch, row + r, pass.first_k);
    Tile<tile_m, vectors> tile =
        multiply_tile<tile_m, vectors>(rows, a.columns, pass.panel, pass.depth, prefetch);
    if (!has_one_k_block && pass.adds_partial) {
#pragma GCC unroll 32
      for (int i = 0; i < tile_m * vectors; ++i) tile.sums[i / vectors][i % vectors] += partial[i];
    }
    if (!has_one_k_block && !pass.is_last) {
#pragma GCC unroll 32
      for (int i = 0; i < tile_m * vectors; ++i) partial[i] = tile.sums[i / vectors][i % vectors];
      return;
    }
#pragma GCC unroll 32
    for (int i = 0; i < tile_m * vectors; ++i)
      sink(tile.sums[i / vectors][i % vectors],
           WholeLanes(pass.batch, row + i / vectors, pass.column + i % vectors * width));
  }

  template <class Element>
  INGOT_KERNEL_INLINE void run_edge_tile(const Pass<Element>& pass, Index row, int count,
                                         Prefetch prefetch, Vec* partial) const {
    const float* rows[tile_m];
    for (int r = 0; r < count; ++r) rows[r] = a.at(pass.batch, row + r, pass.first_k);
    Vec sums[tile_m * vectors];
    if (last_vectors < vectors && pass.column + tile_n > n) {
      for (int i = 0; !has_one_k_block && i < count * vectors; ++i) sums[i] = Vec{};
      multiply_edge<tile_m, last_vectors, vectors>(count, rows, a.columns, pass.panel, pass.depth,
                                                   prefetch, sums);
    } else {
      multiply_edge<tile_m, vectors>(count, rows, a.columns, pass.panel, pass.depth, prefetch,
                                     sums);
    }
    for (int i = 0; !has_one_k_block && i < count * vectors; ++i) {
      if (pass.adds_partial) sums[i] += partial[i];
      partial[i] = sums[i];
    }
    if (pass.is_last) drain_tile(pass, row, count, sums);
  }

  template <class Element>
  INGOT_KERNEL_INLINE void drain_tile(const Pass<Element>& pass, Index row, int count,
                                      const Vec* sums) const
    requires is_paired<Sink>
  {
    sink.drain(reinterpret_cast<const float*>(sums), tile_n, row, count, pass.column,
               min(n - pass.column, tile_n));
  }

  template <class Element>
  INGOT_KERNEL_INLINE void drain_tile(const Pass<Element>& pass, Index row, int count,
                                      const Vec* sums) const {
    for (int v = 0; v < vectors && pass.column + v * width < n; ++v) {
      const Index column = pass.column + v * width;
      if (column + width <= n) {
        for (int r = 0; r < count; ++r)
          sink(sums[r * vectors + v], WholeLanes(pass.batch, row + r, column));
      } else {
        for (int r = 0; r < count; ++r)
          sink(sums[r * vectors + v], EdgeLanes(pass.batch, row + r, column, n % width));
      }
    }
  }
};

template <GemmTile tile, class Batch, class M, class N, class K, class A, class B, class Sink,
          class Mirror = NoSymmetry>
void gemm(ThreadPool& pool, GemmBlocks blocks, Batch batch, M m, N n, K k, A a, B b, Sink sink,
          Mirror symmetry = {}) {
  const Index row_tiles = ceil_div(m, tile.m), column_tiles = ceil_div(n, tile.n);
  if (batch * row_tiles * column_tiles == 0) return;
  // With few rows, reading B takes longer than the arithmetic, which wider packs do not change.
  const Index rows = max(m, max(3 * width / 8, 3));
  const double cycles =
      static_cast<double>(batch * rows * n) * static_cast<double>(k + 4) / (2 * width);
  const GemmSplit split(pool, blocks.sharing, cycles, {batch * row_tiles, tile.m},
                        {column_tiles, tile.n});

  pool.balance(split.parts(), split.slices(), [&](int part, int slice, int thread) {
    const GemmWorker<tile, N, K, A, B, Sink, Mirror> worker{
        blocks, n, k, a, b, sink, symmetry, pool.scratch<float>(thread)};
    const auto [begin, end] = split.row_tiles(part, slice);
    const auto [left, right] = split.column_tiles(part, slice);
    const Index column_begin = left * tile.n, column_end = min(right * tile.n, n);
    for (Index i = batch == 1 ? 0 : begin / row_tiles; i * row_tiles < end; ++i) {
      worker.run(i, max(begin - i * row_tiles, 0) * tile.m, min((end - i * row_tiles) * tile.m, m),
                 column_begin, column_end);
    }
  });
}

}  // namespace ingot::rt
