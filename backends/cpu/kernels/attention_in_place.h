// The two products of attention for one query, with keys and values read where they lie. Packing
// them would take longer than the products.
#pragma once

#include "backends/cpu/kernels/lanes.h"
#include "backends/cpu/kernels/reducers.h"
#include "backends/cpu/kernels/transpose.h"

namespace ingot::rt {

template <int depth, class T>
INGOT_KERNEL_INLINE Vec pack_of_row(const T* row, int pack) {
  return (pack + 1) * width <= depth ? load(row + pack * width)
                                     : load_first(row + pack * width, depth % width);
}

/// `k` is (batch, d, n), and dense along d. The query's lanes past `depth` count for nothing.
template <int depth, class K>
[[gnu::noinline]] void query_times_keys(const Vec* query, K k, Index batch, Index first, Index keys,
                                        float* products) {
  constexpr int packs = (depth + width - 1) / width;
  for (Index i = 0; i < keys; ++i) {
    const auto* key = k.at(batch, 0, first + i);
    Vec sum{};
#pragma GCC unroll 16
    for (int p = 0; p < packs; ++p) {
      const Vec part = (p + 1) * width <= depth
                           ? query[p]
                           : zero_unless(Mask{lane_numbers() < depth % width}, query[p]);
      sum = fma(part, pack_of_row<depth>(key, p), sum);
    }
    products[i] = fold_lanes<Sum>(sum)[0];
  }
}

/// `v` is (batch, n, e), and dense along e.
template <int depth, class V>
[[gnu::noinline]] void weights_times_values(const float* weights, V v, Index batch, Index first,
                                            Index keys, Vec* to) {
  constexpr int packs = (depth + width - 1) / width;
  Vec sums[packs] = {};
  for (Index i = 0; i < keys; ++i) {
    const auto* value = v.at(batch, first + i, 0);
#pragma GCC unroll 16
    for (int p = 0; p < packs; ++p)
      sums[p] = fma(splat(weights[i]), pack_of_row<depth>(value, p), sums[p]);
  }
  for (int p = 0; p < packs; ++p) to[p] = sums[p];
}

}  // namespace ingot::rt
