// A chunk of floats as integers and a scale. ops/coded_gemm.cpp is the reference, step for step.
#pragma once

#include "backends/cpu/kernels/dots.h"

namespace ingot::rt {

struct RoundedChunk {
  ChunkRow codes;
  float scale;
  int32_t sums[2];  ///< Of the terms in each 16-bit lane.
};

/// Combines the lanes that are a multiple of `distance` apart, or more, into each of them.
template <int distance, int until, class V, class Combine>
INGOT_KERNEL_INLINE V fold_across(V x, Combine combine) {
  if constexpr (distance >= until) {
    return x;
  } else {
    const V other = shuffle(x, x, [](int lane) { return lane ^ distance; });
    return fold_across<2 * distance, until>(combine(x, other), combine);
  }
}

/// Into each lane, over the terms that share a 16-bit lane of a sum with it.
template <class V>
INGOT_KERNEL_INLINE V sum_by_short_lane(V x) {
  const auto plus = [](V a, V b) INGOT_INLINE_LAMBDA { return a + b; };
  return fold_across<4, width>(fold_across<1, 2>(x, plus), plus);
}

/// A `norm_limit` of 0 is none. The scale is NaN unless all terms are finite.
template <int norm_limit>
INGOT_KERNEL_INLINE RoundedChunk round_chunk(const float* terms) {
  constexpr int packs = chunk_terms / width;
  const auto greater = [](auto a, auto b) INGOT_INLINE_LAMBDA { return a > b ? a : b; };
  Vec x[packs];
  I32 sizes = bit_cast<I32>(splat(0x1p-100F));  // As integers, NaNs are the largest.
#pragma GCC unroll 8
  for (int i = 0; i < packs; ++i)
    sizes = greater(sizes, bit_cast<I32>(abs(x[i] = load(terms + i * width))));
  // On one lane, since wide divisions and roots take several times as long.
  const float extreme = bit_cast<Vec>(fold_across<1, width>(sizes, greater))[0];
  float factor = float{INT8_MAX} / extreme;
  if constexpr (norm_limit > 0) {
    Vec squares{};
#pragma GCC unroll 8
    for (const Vec term : x) squares = fma(round(term * factor), round(term * factor), squares);
    const float norm = __builtin_sqrtf(fold_across<2, 4>(sum_by_short_lane(squares), greater)[0]);
    const float share = float{norm_limit} / norm;
    factor *= share < 1 ? share : 1;
  }
  uint8_t codes[chunk_terms];
  I32 sums{};
#pragma GCC unroll 8
  for (int i = 0; i < packs; ++i) {
    // Adding this leaves the nearest integer in the low bits, whatever the term is.
    constexpr float shift = 0x1.8p23F;
    const I32 whole = bit_cast<I32>(x[i] * factor + shift) - bit_cast<int32_t>(shift);
    store(codes + i * width, whole);
    sums += whole;
  }
  sums = sum_by_short_lane(sums);
  return {load_bits<ChunkRow>(codes), 1 / factor + extreme * 0, {sums[0], sums[2]}};
}

}  // namespace ingot::rt
