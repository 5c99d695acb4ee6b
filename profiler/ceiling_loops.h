// Loops that run at one core's limits. They are built like kernels, over the same vector type.
#pragma once

#include <array>

#include "backends/cpu/kernels/dots.h"
#include "backends/cpu/kernels/streams.h"
#include "backends/cpu/kernels/vec.h"

namespace ingot::rt {

template <size_t count>
float total(const std::array<Vec, count>& sums) {
  Vec all{};
  for (const Vec& sum : sums) all += sum;
  float result = 0;
  for (int lane = 0; lane < width; ++lane) result += all[lane];
  return result;
}

/// Does `flops` of independent multiply-adds on registers.
inline float spin_fma(Index flops) {
  // Enough to hide their latency, and few enough to fit.
  constexpr int chains = INGOT_SUMS_IN_FLIGHT * 3 / 2;
  const volatile float seed = 0.7311F;  // Hidden, so that the loop cannot be worked out.
  const Vec factor = splat(-seed), addend = splat(+seed);
  std::array<Vec, chains> sums{};
  for (Vec start = addend; Vec & sum : sums) sum = start += addend;
  for (Index left = flops; left > 0; left -= Index{2} * chains * width) {
#pragma GCC unroll 64
    for (Vec& sum : sums) sum = fma(sum, factor, addend);
  }
  return total(sums);
}

#ifdef INGOT_DOT_amx
inline float spin_dots(Index operations) {
  using Tiles = TileRegisters;
  constexpr int rows = Tiles::most_rows, terms = Tiles::row_bytes;
  Tiles registers;
  registers.configure(rows, terms);
  alignas(64) int32_t numbers[rows * width];
  for (uint32_t next = 1; int32_t& number : numbers)  // Zeros would draw less power.
    number = static_cast<int32_t>(next = next * 1664525 + 1013904223);
  with_indices<8>([&]<int... tiles>() { (Tiles::load<tiles>(numbers, terms), ...); });
  for (Index left = operations; left > 0; left -= Index{2} * 4 * rows * width * terms) {
    with_indices<4>([]<int... is>() {
      (Tiles::add<is, Tiles::first_a + is / 2, Tiles::first_b + is % 2, false>(), ...);
    });
  }
  Tiles::store<0>(numbers, terms);
  return static_cast<float>(numbers[0]);
}
#else
/// Does that many operations on bytes, as sums of 32 bits in registers. Where pairs are summed in
/// 16 bits, each is widened at once: that is all that the instructions can do for any operands.
template <class Steps = Dot>
float spin_dots(Index operations) {
  constexpr int chains = Steps::sums_pairs || Steps::rows > 2 ? 8 : INGOT_SUMS_IN_FLIGHT * 3 / 2;
  const volatile uint8_t seed = 3;
  uint8_t bytes[64];
  for (uint8_t& byte : bytes) byte = seed;
  const auto weights = load_bits<typename Steps::Weights>(bytes);
  I32 sums[chains] = {};
  for (Index left = operations; left > 0; left -= Index{2} * chains * width * Steps::depth) {
#pragma GCC unroll 64
    for (int i = 0; i < chains; ++i) {
      if constexpr (Steps::sums_pairs) {
        Steps::add_long(sums[i], Steps::widened(Steps::pairs(weights, weights)));
      } else {
        asm volatile("" ::"r"(bytes) : "memory");  // So that no product is shared or hoisted.
        Steps::template add<true>(sums[i], Steps::load_rows(bytes), weights);
      }
    }
  }
  I32 all{};
  for (const I32& sum : sums) all += sum;
  return static_cast<float>(all[0]);
}
#endif

/// Reads the floats as 1, 2, 4 or 8 sequential streams.
template <int streams = stream_count>
float read_all(const float* data, Index count) {
  constexpr Index chains = 8, per_stream = chains / streams;
  const Index length = count / streams;
  std::array<Vec, chains> sums{};
  for (Index i = 0; i + per_stream * width <= length; i += per_stream * width) {
#pragma GCC unroll 8
    for (Index chain = 0; chain < chains; ++chain)
      sums[chain] += load(data + chain / per_stream * length + i + chain % per_stream * width);
  }
  return total(sums);
}

}  // namespace ingot::rt
