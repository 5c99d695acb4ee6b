// Attention in one kernel. A block takes a tile of queries past all keys, and keeps a softmax that
// it corrects as higher scores turn up, so the scores never leave the registers.
#pragma once

#include "backends/cuda/kernels/attention_products.cuh"
#include "backends/cuda/kernels/folds.cuh"
#include "backends/cuda/kernels/key_range.cuh"
#include "backends/cuda/kernels/running_softmax.cuh"
#include "backends/cuda/kernels/tile_reader.cuh"

namespace ingot::rt {

/// A warp's keys lie in shared memory in the order that gives each lane 8 neighbours, so that it
/// reads a mask in vectors.
template <int keys>
inline constexpr bool keys_are_permuted = keys % PanelLayout::row_group == 0;

/// The key of a lane's score number `j`.
template <int keys>
INGOT_DEVICE int own_key(int j) {
  constexpr int run = keys_are_permuted<keys> ? 8 : 2;
  return j / run * run * 4 + lane_index() % 4 * run + j % run;
}

/// A warp's 16 queries. A lane has two of their rows, and shares each with three other lanes.
template <int columns>
struct AttentionRows {
  WarpSums<16, columns> sums;
  RunningSoftmax softmax[2];

  template <class Function>
  INGOT_DEVICE void update_sums(int row, Function function) {
#pragma unroll
    for (int j = 0; j < columns / 4; ++j) {
      float& sum = sums.fragments[0][j / 2][row * 2 + j % 2];
      sum = function(sum);
    }
  }

  /// Turns products of queries and keys into weights. `corner` is the place of the first.
  template <int keys, class Scores>
  INGOT_DEVICE void weigh(WarpSums<16, keys>& products, Lanes<1> corner, Index m, Index n,
                          Scores scores) {
    const auto slot = [&](int row, int j) -> float& {
      return products.fragments[0][j / 2][row * 2 + j % 2];
    };
    const auto present = static_cast<int>(min(n - corner.column, keys));
    const auto score_all = [&]<int width>() {
#pragma unroll
      for (int i = 0; i < keys / 2; i += width) {
        const int row = i / (keys / 4), j = i % (keys / 4);
        const Lanes<width> at{corner.batch, min(corner.row + row * 8 + lane_index() / 4, m - 1),
                              corner.column + ::min(own_key<keys>(j), present - width)};
        const auto some = scores(generate<width>([&](int e) { return slot(row, j + e); }), at);
#pragma unroll
        for (int e = 0; e < width; ++e) slot(row, j + e) = some[e];
      }
    };
    constexpr int width = keys_are_permuted<keys> ? 8 : 2;
    if (n % width == 0 && takes_vectors<width>([&](auto at) { scores(at.splat(0.0F), at); })) {
      score_all.template operator()<width>();
    } else {
      score_all.template operator()<1>();
    }
    if (present < keys) {
#pragma unroll
      for (int j = 0; j < keys / 4; ++j) {
        if (own_key<keys>(j) >= present) slot(0, j) = slot(1, j) = -infinity;
      }
    }

#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float highest = Max<float>::of(generate<keys / 4>([&](int j) { return slot(row, j); }), 0);
      highest = scalar::maximum(highest, exchange(highest, 1));
      const float factor = softmax[row].raise(scalar::maximum(highest, exchange(highest, 2)));
      update_sums(row, [&](float sum) { return sum * factor; });
#pragma unroll
      for (int j = 0; j < keys / 4; ++j) {
        slot(row, j) = softmax[row].weight(slot(row, j));
        softmax[row].total += slot(row, j);
      }
    }
  }

  /// Divides by the total weight of all `warps` that share the queries, so that their sums add up
  /// to the result. It is a barrier for the block.
  template <int block_warps, int warps>
  INGOT_DEVICE void finish(bool zeroes_nan) {
    __shared__ Vec<float, 2> of_warps[block_warps][16];
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float& total = softmax[row].total;
      total += exchange(total, 1);
      total += exchange(total, 2);
      if (warps > 1 && lane_index() % 4 == 0)
        of_warps[warp_index()][row * 8 + lane_index() / 4] = {softmax[row].highest, total};
    }
    __syncthreads();
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      RunningSoftmax all = softmax[row];
      if constexpr (warps > 1) {
        const auto each = generate<warps>([&](int i) {
          return of_warps[warp_index() / warps * warps + i][row * 8 + lane_index() / 4];
        });
        all.highest = Max<float>::of(generate<warps>([&](int i) { return each[i][0]; }), 0);
        all.total = Sum<float>::of(
            generate<warps>([&](int i) { return each[i][1] * all.weight(each[i][0]); }), 0);
      }
      const float factor = __fdividef(all.weight(softmax[row].highest), all.total);
      const bool is_zero = zeroes_nan && !(all.total > 0);
      update_sums(row, [&](float sum) { return is_zero ? 0 : sum * factor; });
    }
  }
};

/// For a warp's 16 queries and `keys` keys from `corner` on.
template <int keys, class Scores>
INGOT_DEVICE void touch_score_operands(Lanes<1> corner, Index m, Index n, Scores scores) {
  touch_operands<ceil_div(keys, 16)>(scores, [&](int i) {
    return Lanes<1>{corner.batch, min(corner.row + lane_index() % 16, m - 1),
                    min(corner.column + i * 16 + lane_index() / 16 * 8, n - 1)};
  });
}

/// Finds the rows of a tile now, and returns the function that starts to copy them.
template <int threads, TileLayout layout, bool is_permuted, class Operand>
INGOT_DEVICE auto prepare_copy(Operand operand, Lanes<1> corner, Index rows, int depth) {
  constexpr int piece = min(layout.line_length, threads * vector_width<ElementOf<Operand>>);
  const TileReader<threads, layout.lines, piece, Operand> reader(operand, corner, rows, depth);
  return [=](ElementOf<Operand>* to) {
    constexpr int length = layout.line_length;
#pragma unroll 1
    for (int first = 0; first < length; first += piece) {
      reader.copy(corner.column + first, [&](int row, int column) {
        constexpr TileLayout own = layout;
        return to + own.offset(is_permuted ? static_cast<int>(PanelLayout::line_of(row)) : row,
                               first + column);
      });
    }
  };
}

/// See AttentionTask. `q`, `k` and `v` are row operands, and `y` is the view that `sink` stores to.
template <AttentionConfig config, bool zeroes_nan, class Q, class K, class V, class Range,
          class Scores, class Output, class Sink>
INGOT_DEVICE void attention(Index m, Index n, Q q, K k, V v, Range range, Scores scores, Output y,
                            Sink sink) {
  using T = ElementOf<Q>;
  constexpr int threads = config.threads(), tile_m = config.tile_m(), tile_n = config.tile_n();
  constexpr int columns = config.result_columns();
  constexpr TileLayout queries = config.queries(), keys = config.keys(), values = config.values();
  constexpr int stage_size = keys.size() + values.size();
  constexpr bool permutes = keys_are_permuted<config.warp_keys>;
  extern __shared__ __align__(1024) char tile_memory[];
  T* const q_tile = reinterpret_cast<T*>(tile_memory);
  const auto k_tile = [&](int stage) {
    return q_tile + config.queries().size() + stage * stage_size;
  };
  const auto v_tile = [&](int stage) { return k_tile(stage) + config.keys().size(); };
  const ProductSizes sizes{m, config.value_depth, n};
  Lanes<1> corner = tile_corner<tile_m, columns>(sizes);
  if constexpr (columns >= config.value_depth) corner.column = 0;
  const int own_row = warp_index() / config.warps_n * 16, layer = warp_index() % config.warps_n;
  const int layer_key = layer * config.warp_keys;

  const auto prepare_stage = [&](Index first) {
    const Lanes<1> at{corner.batch, first, 0};
    const auto copy_k = prepare_copy<threads, config.keys(), permutes>(k, at, n, config.key_depth);
    const auto copy_v = prepare_copy<threads, config.values(), permutes>(
        v, {at.batch, first, corner.column}, n, config.value_depth);
    return [=](T* k_to, T* v_to) {
      copy_k(k_to);
      copy_v(v_to);
    };
  };

  const auto copy_queries =
      prepare_copy<threads, queries, false>(q, {corner.batch, corner.row, 0}, m, config.key_depth);
  const auto copy_first_stage = prepare_stage(0);
  await_earlier_kernels();
  copy_queries(q_tile);
  copy_first_stage(k_tile(0), v_tile(0));
  end_copy_group();
  if (n > 0)
    touch_score_operands<config.warp_keys>({corner.batch, corner.row + own_row, layer_key}, m, n,
                                           scores);

  const Index end = n > tile_n ? keys_of_tile<tile_m>(range, corner, m, n).end : n;

  AttentionRows<columns> rows;
  // The copies run one tile ahead, into the stage that the tile before has left.
  int stage = 0;
#pragma unroll 1
  for (Index first = 0; first < end; first += tile_n, stage ^= 1) {
    if (first + tile_n < end) {
      if (first > 0) __syncthreads();
      prepare_stage(first + tile_n)(k_tile(stage ^ 1), v_tile(stage ^ 1));
    }
    end_copy_group();
    await_copy_groups<1>();
    if (first + layer_key >= end || corner.row + own_row >= m) continue;
    WarpSums<16, config.warp_keys> weights;
    multiply_keys<config>(weights, q_tile + queries.offset(own_row, 0),
                          k_tile(stage) + keys.offset(layer_key, 0));
    rows.weigh(weights, {corner.batch, corner.row + own_row, first + layer_key}, m, n, scores);
    multiply_values<config>(rows.sums, weights, v_tile(stage) + values.offset(layer_key, 0));
  }
  await_own_copy_groups<0>();
  rows.template finish<threads / warp_size, config.warps_n>(zeroes_nan || n == 0);

  auto* tile = reinterpret_cast<float*>(tile_memory);
  rows.sums.store(tile + (layer * tile_m + own_row) * sums_pitch(columns), sums_pitch(columns));
  __syncthreads();
  result_tile<tile_m, columns, threads>(corner, sizes, y, sink)
      .drain(SharedSums<tile_m, columns, config.warps_n>{tile});
}

}  // namespace ingot::rt
