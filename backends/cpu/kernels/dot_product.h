// The loops around any product of bytes: sink(0, m, n) takes the sums of A's rows with packed
// weights.
//
// A `Rows` gives the terms of some rows, and an `Engine` brings those into its form and multiplies.
// A block of rows stays in L2 while spans of the weights pass by; the block's tiles use one span
// after another, and prefetch the next as they go.
#pragma once

#include "backends/cpu/kernels/dots.h"
#include "backends/cpu/kernels/drain.h"
#include "backends/cpu/kernels/gemm_split.h"
#include "backends/cpu/kernels/paired_sink.h"
#include "backends/cpu/kernels/streams.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// Rows of whole chunks. What lies past K meets weights of zero, and must only be finite.
template <class T>
struct Terms {
  const T* data;
  Index pitch, length;
};

/// The rows of a view, as they lie if they can be.
template <class T, class View>
struct MatrixRows {
  View a;
  Index k;

  Terms<T> read(Index /*group*/, Index row, int count, T* room) const {
    if constexpr (same<typename View::Element, const T> && !is_split<typename View::Rows>) {
      if (k % chunk_terms == 0 && is_dense(a.columns, 0, k)) return {a.at(0, row, 0), a.rows, k};
    }
    const Index pitch = ceil_div(k, chunk_terms) * chunk_terms;
    const auto to = view(room - row * pitch, 0_c, pitch, 1_c);
    for (Index i = row; i < row + count; ++i) {
      __builtin_memset(to.at(0, i, pitch - chunk_terms), 0, chunk_terms * sizeof(T));
      if (same<typename View::Element, const T> && is_dense(a.columns, 0, k))
        __builtin_memcpy(to.at(0, i, 0), a.at(0, i, 0), k * sizeof(T));
      else
        for_lanes(0, i, 0, k, [&](auto at) INGOT_INLINE_LAMBDA { at.store(to, at.load(a)); });
    }
    return {room, pitch, pitch};
  }
};

template <class T, class View>
MatrixRows<T, View> matrix_rows(View a, Index k) {
  return {a, k};
}

struct DotBlocks {
  Index tiles;  ///< Of rows.
  Index span;   ///< The columns that a tile takes at a time: whole panels, up to `longest_span`.
};

inline constexpr Index longest_span = 64;

template <class Engine, class Rows, class N, class Sink>
struct DotWorker {
  static constexpr int tile_m = Engine::tile.rows;

  DotBlocks blocks;
  Engine engine;
  Rows rows;
  N n;
  Sink sink;

  void run(Index group, Index row_begin, Index row_end, Index column_begin, Index column_end) {
    for (Index row = row_begin; row < row_end;) {
      const Index left = ceil_div(row_end - row, tile_m);
      const Index tiles = ceil_div(left, ceil_div(left, engine.tiles_that_fit(blocks.tiles)));
      const Index end = min(row + tiles * tile_m, row_end);
      if (!take_rows(group, row, end)) continue;
      for (Index column = end - row == 1 ? run_streams(row, column_begin, column_end)
                                         : column_begin;
           column < column_end; column += blocks.span) {
        const Index columns = min(blocks.span, column_end - column);
        Prefetch prefetch = engine.prefetch_of(
            group, column + columns < column_end ? column + columns : column_begin, tiles);
        for (Index tile = 0; tile < tiles; ++tile) {
          const Index first = row + tile * tile_m;
          const auto count = static_cast<int>(min(end - first, tile_m));
          alignas(64) typename Engine::Sum sums[tile_m][longest_span];
          engine.multiply(tile, count, group, column, columns, prefetch, sums[0]);
          hand_over(sums[0], first, count, group * n + column, columns);
        }
      }
      row = end;
    }
  }

  INGOT_KERNEL_INLINE void hand_over(const typename Engine::Sum* sums, Index row, int count,
                                     Index column, Index columns) const {
    if constexpr (is_paired<Sink>)
      sink.drain(sums, longest_span, row, count, column, columns);
    else
      drain<longest_span, N::value % width != 0>(sums, row, count, column, columns, sink);
  }

  /// Returns the first column that is left.
  Index run_streams(Index row, Index begin, Index end) {
    if constexpr (requires { &Engine::multiply_streams; }) {
      const Index gap = (end - begin) / blocks.span / stream_count * blocks.span;
      for (Index column = begin; column < begin + gap; column += blocks.span) {
        alignas(64) float sums[stream_count][Dot::rows][longest_span];
        engine.multiply_streams(column, gap, blocks.span, sums[0][0]);
        for (int i = 0; i < stream_count; ++i)
          hand_over(sums[i][0], row, 1, column + i * gap, blocks.span);
      }
      begin += stream_count * gap;
    }
    return begin;
  }

  /// False if the engine has changed its form, and wants them again.
  bool take_rows(Index group, Index begin, Index end) {
    for (Index row = begin, tile = 0; row < end; row += tile_m, ++tile) {
      const auto count = static_cast<int>(min(end - row, tile_m));
      if (!engine.take(tile, row, count, rows.read(group, row, count, engine.staging(tile))))
        return false;
    }
    return true;
  }
};

/// `n` is that of one group. `Engine` is made of `weights` and a thread's scratch.
template <class Engine, class Weights, class Rows, class N, class Sink>
void dot_product(ThreadPool& pool, DotBlocks blocks, Index groups, Index m, N n, Rows rows,
                 Weights weights, Sink sink) {
  constexpr int tile_m = Engine::tile.rows;
  const Index row_tiles = ceil_div(m, tile_m);
  if (row_tiles == 0) return;
  // With few rows, reading the weights takes longer than the arithmetic.
  const double cycles = static_cast<double>(groups * max(m, 6) * n) *
                        static_cast<double>((weights.chunks + 1) * chunk_terms) / (4 * width);
  // Each share of the columns gathers, norms and rounds the rows for itself.
  const Index row_cost = row_tiles == 1 ? 8 : 128;
  const GemmSplit split(pool, Sharing::best, cycles, {groups * row_tiles, tile_m, row_cost},
                        {ceil_div(n, blocks.span), blocks.span, 16});
  pool.balance(split.parts(), split.slices(), [&](int part, int slice, int thread) {
    DotWorker<Engine, Rows, N, Sink> worker{blocks, Engine(weights, pool.scratch<char>(thread)),
                                            rows, n, sink};
    const auto [begin, end] = split.row_tiles(part, slice);
    const auto [left, right] = split.column_tiles(part, slice);
    for (Index i = begin / row_tiles; i * row_tiles < end; ++i) {
      worker.run(i, max(begin - i * row_tiles, 0) * tile_m, min((end - i * row_tiles) * tile_m, m),
                 left * blocks.span, min(right * blocks.span, n));
    }
  });
}

}  // namespace ingot::rt
