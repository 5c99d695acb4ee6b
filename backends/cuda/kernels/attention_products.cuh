// The two products of attention, for one warp's 16 queries. Their results lie in the registers as
// WarpSums has them, whether tensor cores or plain multiply-adds make them.
#pragma once

#include "backends/cuda/kernels/product_tile.cuh"

namespace ingot::rt {

/// The line that this lane gives to `load_matrices`, for the quarters of 16 by 16 elements: upper
/// left, lower left, upper right, lower right.
template <int pitch, class T>
INGOT_DEVICE const T* quarter_line(const T* corner) {
  return corner + lane_index() % 16 * pitch + lane_index() / 16 * 8;
}

/// 16 of a warp's weights, as the left operand of a product.
template <class T, int keys>
INGOT_DEVICE uint4 as_operand(const WarpSums<16, keys>& weights, int group) {
  return bit_cast<uint4>(generate<4>([&](int quarter) {
    const float(&four)[4] = weights.fragments[0][2 * group + quarter / 2];
    return pack_pair<T>(four[quarter % 2 * 2], four[quarter % 2 * 2 + 1]);
  }));
}

/// scores += q x k^T
template <AttentionConfig config, class T, int keys>
INGOT_DEVICE void multiply_keys(WarpSums<16, keys>& scores, const T* q, const T* k) {
  constexpr int pitch = config.keys().pitch();
  auto& fragments = scores.fragments[0];
  if constexpr (is_same<T, float>) {
    q += lane_index() / 4 * pitch;
    k += lane_index() % 4 * 2 * pitch;
#pragma unroll 2
    for (int d = 0; d < config.key_depth; d += 4) {
      const auto queries =
          generate<2>([&](int i) { return load_vector<4>(q + i * 8 * pitch + d); });
#pragma unroll
      for (int j = 0; j < keys / 4; ++j) {
        const auto key = load_vector<4>(k + (j / 2 * 8 + j % 2) * pitch + d);
#pragma unroll
        for (int i = 0; i < 8; ++i)
          fragments[j / 2][i % 2 * 2 + j % 2] += queries[i % 2][i / 2] * key[i / 2];
      }
    }
  } else {
#pragma unroll
    for (int d = 0; d < config.key_depth; d += 16) {
      const uint4 queries = load_matrices<false>(quarter_line<pitch>(q + d));
#pragma unroll
      for (int j = 0; j < keys / 16; ++j) {
        const uint4 key = load_matrices<false>(quarter_line<pitch>(k + j * 16 * pitch + d));
        multiply_add<T>(fragments[2 * j], queries, {key.x, key.z});
        multiply_add<T>(fragments[2 * j + 1], queries, {key.y, key.w});
      }
    }
  }
}

/// sums += weights x v
template <AttentionConfig config, class T, int keys, int columns>
INGOT_DEVICE void multiply_values(WarpSums<16, columns>& sums, const WarpSums<16, keys>& weights,
                                  const T* v) {
  constexpr int pitch = config.values().pitch();
  auto& fragments = sums.fragments[0];
  if constexpr (is_same<T, float>) {
    const auto& own = weights.fragments[0];
    // A row's weights are spread over four lanes, which take turns to give theirs.
#pragma unroll 1
    for (int giver = 0; giver < 4; ++giver) {
#pragma unroll
      for (int i = 0; i < keys / 4; ++i) {
        const auto weight = generate<2>(
            [&](int row) { return __shfl_sync(~0U, own[i / 2][row * 2 + i % 2], giver, 4); });
        const T* line = v + (i / 2 * 8 + giver * 2 + i % 2) * pitch + lane_index() % 4 * 2;
#pragma unroll
        for (int j = 0; j < columns / 8; ++j) {
          const auto value = load_vector<2>(line + j * 8);
#pragma unroll
          for (int e = 0; e < 4; ++e) fragments[j][e] += weight[e / 2] * value[e % 2];
        }
      }
    }
  } else {
#pragma unroll
    for (int i = 0; i < keys / 16; ++i) {
      const uint4 left = as_operand<T>(weights, i);
#pragma unroll
      for (int j = 0; j < columns / 16; ++j) {
        const uint4 value = load_matrices<true>(quarter_line<pitch>(v + i * 16 * pitch + j * 16));
        multiply_add<T>(fragments[2 * j], left, {value.x, value.y});
        multiply_add<T>(fragments[2 * j + 1], left, {value.z, value.w});
      }
    }
  }
}

}  // namespace ingot::rt
