// Attention for the few queries of a decoder, with the heads of a group as rows. Latency is all, so
// every warp of a cluster takes its own keys, straight into the tensor cores' registers. Then the
// warps of a block merge their parts, and the blocks theirs.
#pragma once

#include "backends/cuda/kernels/hopper.cuh"
#include "backends/cuda/kernels/key_range.cuh"
#include "backends/cuda/kernels/running_softmax.cuh"
#include "backends/cuda/kernels/staging.cuh"

namespace ingot::rt {

/// Eight neighbours in a row of `depth`, which is a multiple of 8, or else zeros.
template <int depth, class View>
INGOT_DEVICE uint4 load_octet(View view, bool is_aligned, Index batch, Index row, bool is_present,
                              int column) {
  if (!is_present || column >= depth) return {};
  return is_aligned ? *reinterpret_cast<const uint4*>(view.at(batch, row, column))
                    : bit_cast<uint4>(load_padded(view, batch, row, column, 8));
}

/// What some keys give each query: weighted sums, and after them the highest score and the total.
template <FewQueriesConfig config>
struct QueryParts {
  static constexpr int highest = config.value_depth, total = highest + 1;

  float of[config.rows][config.value_depth + 2];
};

/// One column of a row, over several parts.
template <int count, class Parts>
INGOT_DEVICE float merge_parts(const Parts* parts, int row, int column, RunningSoftmax& all) {
#pragma unroll
  for (int i = 0; i < count; ++i)
    all.highest = scalar::maximum(all.highest, parts[i].of[row][Parts::highest]);
  float sum = 0;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    const float share = all.weight(parts[i].of[row][Parts::highest]);
    all.total = fmaf(parts[i].of[row][Parts::total], share, all.total);
    sum = fmaf(parts[i].of[row][column], share, sum);
  }
  return sum;
}

/// A lane has the rows `line` and `line + 8`. A sum does not care in which order it meets its
/// terms, nor a result in which its columns come, so each lane loads whole vectors.
template <FewQueriesConfig config, class T>
struct WarpOfKeys {
  static constexpr int key_steps = ceil_div(config.key_depth, 32),
                       value_steps = ceil_div(config.value_depth, 64);
  static constexpr int halves = config.rows > 8 ? 2 : 1;

  uint4 queries[key_steps][2] = {};
  float sums[value_steps][8][4] = {};
  RunningSoftmax softmax[halves];

  static INGOT_DEVICE int line() { return lane_index() / 4; }
  /// The key of a lane's score number `j`.
  static INGOT_DEVICE int own_key(int j) { return j / 2 * 8 + lane_index() % 4 * 2 + j % 2; }

  template <class Q>
  INGOT_DEVICE void load_queries(Q q, Index batch, int m) {
    const bool is_aligned = has_vectors<8>(q);
#pragma unroll
    for (int i = 0; i < key_steps * halves; ++i) {
      const int row = i % halves * 8 + line();
      queries[i / halves][i % halves] = load_octet<config.key_depth>(
          q, is_aligned, batch, row, row < m, i / halves * 32 + lane_index() % 4 * 8);
    }
  }

  template <class K, class V, class Scores>
  INGOT_DEVICE void add_keys(K k, V v, Scores scores, Index batch, int m, Index first, Index end) {
    const bool are_aligned = has_vectors<8>(k) && has_vectors<8>(v);
    const auto keys = generate<2 * key_steps>([&](int i) {
      const Index key = first + i % 2 * 8 + line();
      return load_octet<config.key_depth>(k, are_aligned, batch, key, key < end,
                                          i / 2 * 32 + lane_index() % 4 * 8);
    });
    const auto values = generate<4 * value_steps>([&](int i) {
      const Index key = first + own_key(i % 4);
      return bit_cast<Vec<uint32_t, 4>>(load_octet<config.value_depth>(
          v, are_aligned, batch, key, key < end, i / 4 * 64 + line() * 8));
    });
    const auto place = [&](int half, int j) {
      return Lanes<1>{batch, ::min(half * 8 + line(), m - 1), min(first + own_key(j), end - 1)};
    };
    touch_operands<halves>(scores, [&](int half) { return place(half, line() % 2 * 2); });

    float weights[2][4] = {};
#pragma unroll
    for (int i = 0; i < 2 * key_steps; ++i) {
      const uint4 upper = queries[i / 2][0], lower = queries[i / 2][1];
      multiply_add<T>(weights[i % 2], {upper.x, lower.x, upper.y, lower.y}, {keys[i].x, keys[i].y});
      multiply_add<T>(weights[i % 2], {upper.z, lower.z, upper.w, lower.w}, {keys[i].z, keys[i].w});
    }
#pragma unroll
    for (int half = 0; half < halves; ++half) {
      const auto slot = [&](int j) -> float& { return weights[j / 2][half * 2 + j % 2]; };
      float highest = -infinity;
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const float score = scores(Vec<float, 1>{slot(j)}, place(half, j))[0];
        highest = scalar::maximum(highest, slot(j) = first + own_key(j) < end ? score : -infinity);
      }
      highest = scalar::maximum(highest, exchange(highest, 1));
      const float factor = softmax[half].raise(scalar::maximum(highest, exchange(highest, 2)));
#pragma unroll
      for (int j = 0; j < 4; ++j) softmax[half].total += slot(j) = softmax[half].weight(slot(j));
#pragma unroll
      for (int i = 0; i < value_steps * 16; ++i)
        sums[i / 16][i / 2 % 8][half * 2 + i % 2] *= factor;
    }
    const auto left = bit_cast<uint4>(generate<4>([&](int i) {
      return pack_pair<T>(weights[i / 2][i % 2 * 2], weights[i / 2][i % 2 * 2 + 1]);
    }));
#pragma unroll
    for (int i = 0; i < value_steps * 8; ++i) {
      const auto two_keys = [&](int j) {
        return __byte_perm(values[i / 8 * 4 + j][i % 8 / 2], values[i / 8 * 4 + j + 1][i % 8 / 2],
                           i % 2 == 0 ? 0x5410 : 0x7632);
      };
      multiply_add<T>(sums[i / 8][i % 8], left, {two_keys(0), two_keys(2)});
    }
  }

  INGOT_DEVICE void store(QueryParts<config>& parts, int m) const {
#pragma unroll
    for (int half = 0; half < halves; ++half) {
      float total = softmax[half].total + exchange(softmax[half].total, 1);
      total += exchange(total, 2);
      if (half * 8 + line() >= m) continue;
      float* const row = parts.of[half * 8 + line()];
      if (lane_index() % 4 == 0) {
        row[parts.highest] = softmax[half].highest;
        row[parts.total] = total;
      }
#pragma unroll
      for (int i = 0; i < value_steps * 16; ++i) {
        const int column = i / 16 * 64 + (lane_index() % 4 * 2 + i % 2) * 8 + i / 2 % 8;
        if (column < config.value_depth) row[column] = sums[i / 16][i / 2 % 8][half * 2 + i % 2];
      }
    }
  }
};

/// See AttentionTask.
template <FewQueriesConfig config, bool zeroes_nan, class Q, class K, class V, class Range,
          class Scores, class Sink>
INGOT_DEVICE void few_queries(int m, Index n, Q q, K k, V v, Range range, Scores scores,
                              Sink sink) {
  using Parts = QueryParts<config>;
  constexpr int round_keys = config.splits * config.warps * config.warp_keys, line_terms = 64,
                early_rounds = 8;
  __shared__ Parts of_warps[config.warps], of_blocks[config.splits];
  const Index batch = blockIdx.x / config.splits;
  const int rank = static_cast<int>(blockIdx.x % config.splits);
  const int own_keys = (warp_index() * config.splits + rank) * config.warp_keys;

  if constexpr (config.splits > 1) arrive_at_cluster();
  // Nearly all of a cache is old, and L2 stays right whatever earlier kernels still write.
  for (Index key = own_keys + lane_index() % 16;
       !Range::is_limited && key < min(n, early_rounds * round_keys); key += round_keys) {
#pragma unroll
    for (int column = 0; column < config.key_depth; column += line_terms)
      prefetch(lane_index() < 16 ? k.at(batch, key, column)
                                 : v.at(batch, key, ::min(column, config.value_depth - 1)));
  }
  if constexpr (config.splits > 1) await_cluster();  // The first block's memory is there.
  await_earlier_kernels();

  WarpOfKeys<config, ElementOf<Q>> warp;
  warp.load_queries(q, batch, m);
  const KeySpan seen =
      n > 0 ? keys_of_tile<config.most_rows>(range, {batch, 0, 0}, m, n) : KeySpan{0, n};
#pragma unroll 1
  for (Index first = seen.first + own_keys; first < seen.end; first += round_keys)
    warp.add_keys(k, v, scores, batch, m, first, seen.end);
  warp.store(of_warps[warp_index()], m);
  __syncthreads();

  const auto for_each_result = [&](auto visit) {
    for (int i = thread_index(); i < m * config.value_depth; i += config.threads())
      visit(i / config.value_depth, i % config.value_depth, RunningSoftmax{});
  };
  const auto finish = [&](int row, int column, float sum, float total) {
    sink(Vec<float, 1>{(zeroes_nan || n == 0) && !(total > 0) ? 0 : __fdividef(sum, total)},
         Lanes<1>{batch, row, column});
  };
  for_each_result([&](int row, int column, RunningSoftmax all) {
    const float sum = merge_parts<config.warps>(of_warps, row, column, all);
    if constexpr (config.splits == 1) {
      finish(row, column, sum, all.total);
    } else {
      float* const to = of_blocks[rank].of[row];
      store_in_block(0, to + column, sum);
      if (column < 2)
        store_in_block(0, to + Parts::highest + column, column == 0 ? all.highest : all.total);
    }
  });
  if constexpr (config.splits > 1) {
    sync_cluster();
    if (rank > 0) return;
    for_each_result([&](int row, int column, RunningSoftmax all) {
      const float sum = merge_parts<config.splits>(of_blocks, row, column, all);
      finish(row, column, sum, all.total);
    });
  }
}

}  // namespace ingot::rt
