// Products of integers. Most multiply counts, masks or quantised values, whose sums floats hold
// exactly; those take the packed product, which is several times as fast.
#pragma once

#include "backends/cpu/kernels/gemm.h"
#include "backends/cpu/kernels/gemm_in_place.h"

namespace ingot::rt {

/// Copies a view to dense floats, and returns their largest size.
template <class From>
double copy_as_floats(Index batches, Index rows, Index columns, const From from, float* room) {
  const auto to = view(room, rows * columns, columns, 1_c);
  Vec largest{};
  for (Index batch = 0; batch < batches; ++batch) {
    for (Index row = 0; row < rows; ++row) {
      for_lanes(batch, row, 0, columns, [&](auto at) INGOT_INLINE_LAMBDA {
        const Vec x = cast<float>(at.load(from));
        largest = larger(largest, abs(x));
        at.store(to, x);
      });
    }
  }
  return fold_lanes<Max>(largest)[0];
}

/// Unless A has few rows, `room` holds as many floats as A and B have elements.
template <GemmTile tile, class N, class K, class A, class B, class Sink>
void gemm_integers(ThreadPool& pool, GemmBlocks blocks, Index batches, Index m, N n, K k, A a, B b,
                   float* room, Sink sink) {
  using Whole = decltype(load(a.data));
  if (m > SumBlock::most_rows) {
    float* b_room = room + batches * m * k;
    const double largest_term =
        copy_as_floats(batches, m, k, a, room) * copy_as_floats(batches, k, n, b, b_room);
    if (largest_term * static_cast<double>(Index{k}) <
        0x1p24) {  // 2^24 + 1 has been rounded to 2^24.
      const auto as_integers = [sink](Vec sum, auto at) INGOT_INLINE_LAMBDA {
        sink(__builtin_convertvector(truncated(sum, I32{}), Whole), at);
      };
      return gemm<tile>(pool, blocks, batches, m, n, k, view<const float>(room, m * k, k, 1_c),
                        panels_of(view<const float>(b_room, k * n, n, 1_c)), as_integers);
    }
  }
  gemm_in_place(pool, batches, m, n, k, a, b, sink);
}

}  // namespace ingot::rt
