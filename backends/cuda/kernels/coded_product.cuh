// Products of 16-bit floats with weights of 4 or 8 bits. With few rows, reading the weights takes
// all the time, so they are decoded in registers on their way to the tensor cores. They are the
// larger, left operand there. With many rows, a first kernel decodes them for an ordinary product.
#pragma once

#include "backends/cuda/kernels/narrow_product.cuh"

namespace ingot::rt {

/// Row after row. With 4 bits a word holds the terms 0, 2, 4, 6, 1, 3, 5 and 7.
template <int bits, class Scale>
struct CodedRows {
  static constexpr int terms = vector_bytes * 8 / bits, octets = terms / 8,
                       middle = 1 << (bits - 1);

  const uint8_t* codes;
  const Scale* scales;
  const float* zeros;  ///< Null if all are the middle code.
  int k, block;

  /// A vector of codes.
  struct Piece {
    uint32_t words[4];
    Scale scale;
    float zero;

    /// Two codes less the middle one, as f16. From 1024 on an f16 counts in ones, and from 64 on in
    /// sixteenths, so codes become numbers where they lie.
    INGOT_DEVICE uint32_t centred_halves(int octet, int i) const {
      const bool is_high = bits == 4 && i % 2 != 0;
      const uint32_t start = is_high ? 0x54005400 : 0x64006400, one = is_high ? 0x100010 : 0x10001;
      uint32_t x = 0;
      if constexpr (bits == 4) {
        asm("lop3.b32 %0, %1, %2, %3, 0xea;"  // (a & b) | c
            : "=r"(x)
            : "r"(words[octet] >> i / 2 * 8), "r"(15 * one), "r"(start));
      } else {
        x = __byte_perm(words[2 * octet + i / 2], start, i % 2 == 0 ? 0x5150 : 0x5352);
      }
      asm("sub.f16x2 %0, %0, %1;" : "+r"(x) : "r"(start + middle * one));
      return x;
    }

    /// Eight neighbouring weights.
    template <class T>
    INGOT_DEVICE uint4 decode(int octet) const {
      const float factor = unpack(scale), offset = (middle - zero) * factor;
      return bit_cast<uint4>(generate<4>([&](int i) {
        if constexpr (is_same<T, Half>) {
          uint32_t x = centred_halves(octet, i);
          asm("fma.rn.f16x2 %0, %0, %1, %2;"
              : "+r"(x)
              : "r"(pack_pair<T>(factor, factor)), "r"(pack_pair<T>(offset, offset)));
          return x;
        } else {
          const uint32_t pair =
              bits == 4 ? words[octet] >> 4 * i & 0x000f000f
                        : __byte_perm(words[2 * octet + i / 2], 0, i % 2 == 0 ? 0x4140 : 0x4342);
          return pack_pair<T>(((pair & 0xffff) - zero) * factor, ((pair >> 16) - zero) * factor);
        }
      }));
    }
  };

  INGOT_DEVICE Piece load(Index row, int term) const {
    const Index place = row * ceil_div(k, block) + term / block;
    const uint4 words = __ldcs(reinterpret_cast<const uint4*>(codes + (row * k + term) * bits / 8));
    return {{words.x, words.y, words.z, words.w}, scales[place], zeros ? zeros[place] : middle};
  }
};

template <CodedProductConfig config, class A, class Weights, class Output, class Sink>
INGOT_DEVICE void coded_product(ProductSizes sizes, A a, Weights weights, Output y, Sink sink) {
  using T = ElementOf<A>;
  constexpr int tile_m = config.tile_m, tile_n = config.tile_n, pitch = sums_pitch(tile_n);
  constexpr int step = 4 * Weights::terms * config.warps, groups = tile_m / 8;
  __shared__ alignas(vector_bytes) float of_warps[config.warps * tile_m * pitch];

  const Lanes<1> corner = tile_corner<tile_m, tile_n>(sizes);
  const auto result = result_tile<tile_m, tile_n, config.threads()>(corner, sizes, y, sink);
  const bool a_is_aligned = has_vectors<8>(a);
  const int line = lane_index() / 4,
            own_term = (warp_index() * 4 + lane_index() % 4) * Weights::terms;
  typename Weights::Piece pieces[config.unroll][2];
  const auto load_weights = [&](int first) {
#pragma unroll
    for (int i = 0; i < 2 * config.unroll; ++i) {
      pieces[i / 2][i % 2] =
          weights.load(min(corner.column + i % 2 * 8 + line, sizes.n - 1),
                       ::min(first + i / 2 * step + own_term, weights.k - Weights::terms));
    }
  };
  load_weights(0);  // They do not wait for earlier kernels.
  result.prefetch_first_row();
  await_earlier_kernels();

  float sums[groups][4] = {};
#pragma unroll 1
  for (int first = 0; first < weights.k; first += config.unroll * step) {
    if (first > 0) load_weights(first);
#pragma unroll
    for (int i = 0; i < config.unroll * Weights::octets; ++i) {
      const int turn = i / Weights::octets, octet = i % Weights::octets;
      const int term = first + turn * step + own_term + 8 * octet;
      const uint4 upper = pieces[turn][0].template decode<T>(octet),
                  lower = pieces[turn][1].template decode<T>(octet);
#pragma unroll
      for (int g = 0; g < groups; ++g) {
        const Index row = min(corner.row + 8 * g + line, sizes.m - 1);
        uint4 x{};
        if (term < weights.k) {
          x = a_is_aligned ? *reinterpret_cast<const uint4*>(a.at(0, row, term))
                           : bit_cast<uint4>(load_padded(a, 0, row, term, 8));
        }
        multiply_add<T>(sums[g], {upper.x, lower.x, upper.y, lower.y}, {x.x, x.y});
        multiply_add<T>(sums[g], {upper.z, lower.z, upper.w, lower.w}, {x.z, x.w});
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 4 * groups; ++i) {
    const int row = i / 4 * 8 + lane_index() % 4 * 2 + i % 2;
    of_warps[(warp_index() * tile_m + row) * pitch + i % 4 / 2 * 8 + line] = sums[i / 4][i % 4];
  }
  __syncthreads();
  result.template drain<1, ceil_div(tile_m * tile_n, config.threads())>(
      SharedSums<tile_m, tile_n, config.warps>{of_warps});
}

/// A thread for each vector of codes.
template <class Weights, class T>
INGOT_DEVICE void decode_rows(Index rows, Weights weights, T* to) {
  const Index first = (Index{blockIdx.x} * blockDim.x + thread_index()) * Weights::terms;
  const auto [row, term] = divide(first, weights.k);
  const auto piece = weights.load(min(row, rows - 1), static_cast<int>(term));
  await_earlier_kernels();
  if (row >= rows) return;
#pragma unroll
  for (int octet = 0; octet < Weights::octets; ++octet)
    reinterpret_cast<uint4*>(to + first)[octet] = piece.template decode<T>(octet);
}

}  // namespace ingot::rt
