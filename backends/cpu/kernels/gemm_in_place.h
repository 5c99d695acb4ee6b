// Products that read B where it lies. They serve
// where A has too few rows to pay for packing B, and for large integers.
#pragma once

#include "backends/cpu/kernels/lanes.h"
#include "backends/cpu/kernels/reducers.h"
#include "backends/cpu/kernels/sum_limits.h"
#include "backends/cpu/kernels/transpose.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// The results that a job computes.
struct SumBlock {
  static constexpr Index most_rows = most_rows_in_place, most_sums = 4096;

  Index batch, row, rows, begin, end;

  INGOT_KERNEL_INLINE Index packs() const { return ceil_div(end - begin, width); }
};

template <class V>
INGOT_KERNEL_INLINE V multiply_add(V a, V b, V sum) {
  if constexpr (same<V, Vec>)
    return fma(a, b, sum);
  else
    return a * b + sum;
}

/// Adds `terms` values of k, `step` apart, to the sums of `rows` rows from `row` on.
template <int rows, int terms, class A, class B, class V>
INGOT_KERNEL_INLINE void add_terms(const A& a, const B& b, SumBlock block, Index row, Index k,
                                   Index step, V* sums) {
  V factors[rows][terms];
#pragma GCC unroll 16
  for (int i = 0; i < rows * terms; ++i)
    factors[i / terms][i % terms] =
        load_one(a.at(block.batch, block.row + row + i / terms, k + i % terms * step));
  const Index pitch = block.packs();
  sums += row * pitch;
  for_lanes(block.batch, k, block.begin, block.end, [&](auto at) INGOT_INLINE_LAMBDA {
    V totals[rows];
#pragma GCC unroll 4
    for (int r = 0; r < rows; ++r) totals[r] = sums[r * pitch];
#pragma GCC unroll 4
    for (int t = 0; t < terms; ++t, at.row += step) {
      const V x = at.load(b);
#pragma GCC unroll 4
      for (int r = 0; r < rows; ++r) totals[r] = multiply_add(factors[r][t], x, totals[r]);
    }
#pragma GCC unroll 4
    for (int r = 0; r < rows; ++r) sums[r * pitch] = totals[r];
    ++sums;
  });
}

/// The sums over k from `first` up to `end`, as [rows][packs]. B is read as four streams.
template <class A, class B, class V>
[[gnu::noinline]] void sum_terms(const A a, const B b, const SumBlock block, Index first, Index end,
                                 V* sums) {
  constexpr int streams = 4;
  for (Index i = 0; i < block.rows * block.packs(); ++i) sums[i] = V{};
  const Index step = (end - first) / streams;
  for (Index k = first; k < first + step; ++k) {
    for (Index row = 0; row + 1 < block.rows; row += 2)
      add_terms<2, streams>(a, b, block, row, k, step, sums);
    if (block.rows % 2 != 0) add_terms<1, streams>(a, b, block, block.rows - 1, k, step, sums);
  }
  for (Index k = first + streams * step; k < end; ++k) {
    for (Index row = 0; row < block.rows; ++row) add_terms<1, 1>(a, b, block, row, k, 0, sums);
  }
}

/// sink(batch, m, n) takes the sum over k of a(batch, m, k) * b(batch, k, n). The sums stay in L1
/// while the rows of B stream past.
template <class A, class B, class Sink>
void gemm_in_place(ThreadPool& pool, Index batches, Index m, Index n, Index k, A a, B b,
                   Sink sink) {
  using V = decltype(load(b.data));
  if (batches * m * n == 0) return;
  const double cycles = static_cast<double>(batches * max(m, 3) * ceil_div(n, width)) *
                        static_cast<double>(k + 4) / 2;
  const Index down = ceil_div(m, SumBlock::most_rows), rows = ceil_div(m, down * 2) * 2;
  const Index for_threads = ceil_div(pool.parts_for(cycles), batches * down);
  const Index cuts = ceil_div(n, SumBlock::most_sums / min(rows, m) * for_threads) * for_threads;
  const Index columns = ceil_div(n, cuts * width) * width, across = ceil_div(n, columns);

  pool.share(batches * down * across, cycles, [&](Index begin, Index end, int part) {
    const Sink own_sink = sink;  // Locals stay in registers across the stores.
    for (Index job = begin; job < end; ++job) {
      const Index row = job % down * rows, column = job / down % across * columns;
      const SumBlock block{job / down / across, row, min(m - row, rows), column,
                           min(column + columns, n)};
      const Index count = block.rows * block.packs();
      V* sums = pool.scratch<V>(part);
      sum_terms(a, b, block, 0, min(k, longest_sum), sums);
      for (Index first = longest_sum; first < k; first += longest_sum) {
        sum_terms(a, b, block, first, min(first + longest_sum, k), sums + count);
        for (Index i = 0; i < count; ++i) sums[i] += sums[count + i];
      }
      for (Index r = 0; r < block.rows; ++r) {
        for_lanes(block.batch, row + r, block.begin, block.end,
                  [&](auto at) INGOT_INLINE_LAMBDA { own_sink(*sums++, at); });
      }
    }
  });
}

/// The same for floats where B runs along k: each result is a dot, and a pack holds `width` of
/// them.
template <class A, class B, class Sink>
void gemm_by_dots(ThreadPool& pool, Index batches, Index m, Index n, Index k, A a, B b, Sink sink) {
  const Index packs = ceil_div(n, width);
  const double cycles = static_cast<double>(batches * m * packs) * static_cast<double>(k + 16);
  pool.share(batches * packs, cycles, [=](Index begin, Index end, int) {
    for (Index job = begin; job < end; ++job) {
      const Index batch = job / packs, column = job % packs * width, count = min(n - column, width);
      for (Index row = 0; row < m; ++row) {
        Vec total{};
        for (Index first = 0; first < k; first += longest_sum * width) {
          Vec sums[width] = {};
          for_lanes(
              batch, row, first, min(first + longest_sum * width, k),
              [&](auto at) INGOT_INLINE_LAMBDA {
                const Vec x = at.pad(at.load(a), Vec{});
#pragma GCC unroll 16
                for (int i = 0; i < width; ++i)
                  sums[i] = fma(
                      x, at.load(view(b.at(batch, 0, column + min(i, count - 1)), 0_c, 0_c, 1_c)),
                      sums[i]);
              });
          total += fold_each<Sum>(sums);
        }
        sink(total, EdgeLanes(batch, row, column, count));
      }
    }
  });
}

}  // namespace ingot::rt
