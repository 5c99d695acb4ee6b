// 16-bit products that are too small to fill the device with large tiles, where latency is all.
//
// Operands go from global memory straight into the tensor cores' registers. A sum does not care
// in which order it meets K, so each thread takes eight neighbouring k of its rows as one vector,
// in place of the scattered pairs that the instruction assigns to it.
#pragma once

#include "backends/cuda/kernels/product_tile.cuh"

namespace ingot::rt {

/// A warp's part of `rows` rows of an operand, for `steps` steps along K.
template <int rows, int steps>
struct NarrowOperand {
  uint4 vectors[steps][rows / 8];

  /// Rows past `row_count` repeat the last one, and columns past `k` are zeros.
  template <class View>
  INGOT_DEVICE void load(View view, bool is_aligned, Lanes<1> corner, Index row_count, Index k) {
    const auto load_all = [&](auto load_one) {
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        const Index column =
            corner.column + step * NarrowProductConfig::step_k + lane_index() % 4 * 8;
#pragma unroll
        for (int i = 0; i < rows / 8; ++i)
          vectors[step][i] =
              load_one(min(corner.row + i * 8 + lane_index() / 4, row_count - 1), column);
      }
    };
    if (is_aligned) {
      load_all([&](Index row, Index column) {
        return column < k ? *reinterpret_cast<const uint4*>(view.at(corner.batch, row, column))
                          : uint4{};
      });
    } else {
      load_all([&](Index row, Index column) {
        const auto count = static_cast<int>(max(0, min(k - column, 8)));
        return bit_cast<uint4>(load_padded(view, corner.batch, row, column, count));
      });
    }
  }
};

template <NarrowProductConfig config>
INGOT_DEVICE StatisticsTable statistics_table() {
  __shared__ float2 entries[ceil_div(config.warps, 4) * 64];
  return {entries, 64};
}

template <NarrowProductConfig config, class A, class B, class Output, class Sink,
          class Norms = FoldedNorms<>>
INGOT_DEVICE void narrow_product(ProductSizes sizes, A a, B b, Output y, Sink sink,
                                 Norms norms = {}) {
  constexpr int tile_m = config.tile_m, tile_n = config.tile_n, pitch = sums_pitch(tile_n);
  constexpr int turn = config.unroll * config.step_k;
  using Sums = WarpSums<tile_m, tile_n>;
  __shared__ alignas(vector_bytes) float of_warps[config.warps * tile_m * pitch];
  const Lanes<1> corner = tile_corner<tile_m, tile_n>(sizes);
  const bool a_is_aligned = sizes.k % 8 == 0 && has_vectors<8>(a);
  bool b_is_aligned = true;
  if constexpr (!config.b_is_packed) b_is_aligned = sizes.k % 8 == 0 && has_vectors<8>(b);
  const auto result =
      result_tile<tile_m, tile_n, config.threads()>(corner, sizes, y, sink, norms.after);

  NarrowOperand<tile_m, config.unroll> from_a;
  NarrowOperand<tile_n, config.unroll> from_b;
  const auto load_b = [&](Index k) {
    from_b.load(b, b_is_aligned, {corner.batch, corner.column, k}, sizes.n, sizes.k);
  };
  const Index first_k = warp_index() * turn;
  if (config.b_is_packed) load_b(first_k);  // Weights do not wait for earlier kernels.
  result.prefetch_first_row();
  await_earlier_kernels();

  Sums total;
#pragma unroll 1
  for (Index done = 0; done < sizes.k; done += config.warps * turn) {
    const Index k = done + first_k;
    if (!config.b_is_packed || done > 0) load_b(k);
    from_a.load(a, a_is_aligned, {corner.batch, corner.row, k}, sizes.m, sizes.k);
    if (done == 0) {
      const auto moments = norms.before.template request<tile_m>(corner.row);
      result.touch();
      norms.before.template publish<tile_m>(corner.row, moments);
    }
    Sums sums;
#pragma unroll
    for (int step = 0; step < config.unroll; ++step) {
#pragma unroll
      for (int i = 0; i < Sums::down; ++i) {
        const uint4 upper = from_a.vectors[step][2 * i], lower = from_a.vectors[step][2 * i + 1];
#pragma unroll
        for (int j = 0; j < Sums::across; ++j) {
          const uint4 right = from_b.vectors[step][j];
          multiply_add<ElementOf<A>>(sums.fragments[i][j], {upper.x, lower.x, upper.y, lower.y},
                                     {right.x, right.y});
          multiply_add<ElementOf<A>>(sums.fragments[i][j], {upper.z, lower.z, upper.w, lower.w},
                                     {right.z, right.w});
        }
      }
    }
    total += sums;
  }

  total.store(of_warps + warp_index() * tile_m * pitch, pitch);
  __syncthreads();
  constexpr int unroll = ceil_div(tile_m * tile_n, config.threads());
  result.template drain<1, unroll>(SharedSums<tile_m, tile_n, config.warps>{of_warps});
}

}  // namespace ingot::rt
