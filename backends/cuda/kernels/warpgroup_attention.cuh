// 16-bit attention on Hopper. One warpgroup fills rings of queries, keys and values, and runs ahead
// into the block's next tile. Each of the others has 64 queries.
//
// A softmax takes about as long as the products, so the two overlap. A warpgroup starts its product
// with one tile of keys together with that of the tile before with the values. Several warpgroups
// take turns to do so, and one's products run during another's softmax.
#pragma once

#include "backends/cuda/kernels/attention_pipeline.cuh"
#include "backends/cuda/kernels/attention_rows.cuh"

namespace ingot::rt {

struct AttentionSizes {
  Index batches, m, n;
};

template <WarpgroupAttentionConfig config>
INGOT_DEVICE KeySteps steps_over(KeySpan span) {
  const int first_key = static_cast<int>(span.first < span.end ? span.first : 0) / 8 * 8;
  const int keys = static_cast<int>(span.first < span.end ? span.end : 1) - first_key;
  return {first_key, (keys + config.tile_n - 1) / config.tile_n};
}

template <WarpgroupAttentionConfig config, class Q, class K, class V, class Range>
INGOT_DEVICE void copy_heads(AttentionSizes sizes, const RowMaps<3>& maps, Q q, K k, V v,
                             Range range) {
  AttentionRings<config> rings;
  if (!config.copies_by_threads && lane_index() < 3) prefetch_description(maps.all[lane_index()]);
  await_earlier_kernels();
  for_each_query_tile<config, Range::is_limited>(sizes.batches, sizes.m, [&](Lanes<1> corner) {
    const auto fill = [&](auto& ring, int operand, auto view, Index row, Index column) {
      if constexpr (config.copies_by_threads) {
        ring.fill(view, {corner.batch, row, column}, operand == 0 ? sizes.m : sizes.n,
                  operand == 2 ? config.value_depth : config.key_depth);
      } else {
        ring.fill(maps.all[operand], static_cast<int>(offset(view.batches, corner.batch) / 8),
                  static_cast<int>(row), static_cast<int>(column));
      }
    };
    const KeySteps steps =
        steps_over<config>(keys_of_tile<config.tile_m()>(range, corner, sizes.m, sizes.n));
    rings.queries.await_room();
    if (Range::is_limited && thread_index() % 128 == 0) rings.steps() = steps;
    fill(rings.queries, 0, q, corner.row, 0);
#pragma unroll 1
    for (int step = 0, key = steps.first_key; step < steps.count; ++step, key += config.tile_n) {
      rings.keys.await_room();
      fill(rings.keys, 1, k, key, 0);
      rings.values.await_room();
      fill(rings.values, 2, v, key, corner.column);
    }
  });
  end_copy_group();
  await_own_copy_groups<0>();
}

/// Adds the weighted values of all of a tile's keys to `sums`.
template <class T, WarpgroupAttentionConfig config, bool is_limited, class Rows>
INGOT_DEVICE void attend(AttentionRings<config>& rings, Index n, Rows& rows,
                         float (&sums)[config.columns / 8][4]) {
  using Products = float[config.tile_n / 8][4];
  const int warpgroup = warpgroup_index();
  const uint32_t queries = rings.queries.await_tile() + rings.queries.shift(warpgroup * 64, 0);
  KeySteps steps = steps_over<config>({0, n});
  if constexpr (is_limited)
    steps = {uniform(rings.steps().first_key), uniform(rings.steps().count)};
  uint4 weights[config.tile_n / 16];

  const auto start_keys = [&](Products& products, uint32_t keys) {
    begin_product_group();
    start_product<T, false>(products, queries, keys);
#pragma unroll
    for (int d = 16; d < config.key_depth; d += 16)
      start_product<T>(products, queries + rings.queries.shift(0, d),
                       keys + rings.keys.shift(0, d));
    end_product_group();
  };
  const auto start_values = [&] {
    const uint32_t values = rings.values.await_tile();
    pin(sums);
    begin_product_group();
#pragma unroll
    for (int i = 0; i < config.tile_n / 16; ++i)
      start_product<T>(sums, weights[i], values + rings.values.shift(i * 16, 0));
    end_product_group();
  };
  const auto end_values = [&] {
    await_product_groups<0>();
    pin(sums);
    rings.values.vacate();
  };
  const auto keep_weights = [&](const Products& products) {
#pragma unroll
    for (int i = 0; i < config.tile_n / 16; ++i) {
      const float(&left)[4] = products[2 * i], (&right)[4] = products[2 * i + 1];
      weights[i] = {pack_pair<T>(left[0], left[1]), pack_pair<T>(left[2], left[3]),
                    pack_pair<T>(right[0], right[1]), pack_pair<T>(right[2], right[3])};
    }
  };

  Products first;
  rows.read_mask(steps.first_key);
  start_keys(first, rings.keys.await_tile());
  await_product_groups<0>();
  pin(first);
  rings.keys.vacate();
  rows.weigh(first, steps.first_key);
  keep_weights(first);
#pragma unroll 1
  for (int step = 1; step < steps.count; ++step) {
    Products products;
    const uint32_t keys = rings.keys.await_tile();
    if constexpr (config.warpgroups > 1) take_turn_as(warpgroup);
    start_keys(products, keys);
    start_values();
    if constexpr (config.warpgroups > 1)
      give_turn_to(warpgroup + 1 == config.warpgroups ? 0 : warpgroup + 1);
    rows.read_mask(steps.first_key + step * config.tile_n);
    await_product_groups<1>();
    pin(products);
    rings.keys.vacate();
    const Vec<float, 2> factors = rows.weigh(products, steps.first_key + step * config.tile_n);
    pin(products);
    // The assembler moves the wait for the values before the softmax, which is the faster order
    // when other warpgroups keep the tensor cores busy. This wait is over at once, but its branch
    // forbids that.
    if constexpr (config.warpgroups == 1) rings.values.await_tile();
    end_values();
#pragma unroll
    for (int i = 0; i < config.columns / 2; ++i) sums[i / 4][i % 4] *= factors[i / 2 % 2];
    keep_weights(products);
  }
  rings.queries.vacate();
  start_values();
  end_values();
}

/// See AttentionTask. There is at least one key. `maps` describe the views `q`, `k` and `v`,
/// `scores` need only be right within the `range`, and `y` is the view that `sink` stores to.
template <WarpgroupAttentionConfig config, bool zeroes_nan, class Q, class K, class V, class Range,
          class Scores, class Output, class Sink>
INGOT_DEVICE void warpgroup_attention(AttentionSizes sizes, const RowMaps<3>& maps, Q q, K k, V v,
                                      Range range, Scores scores, Output y, Sink sink) {
  constexpr int warpgroups = config.warpgroups;
  AttentionRings<config>().initialize();
  if (warpgroup_index() == warpgroups) {
    if constexpr (warpgroups > 1) lower_registers_to<warpgroups == 2 ? 40 : 32>();
    if (config.copies_by_threads || uniform(warp_index()) == 4 * warpgroups) {
      copy_heads<config>(sizes, maps, q, k, v, range);
    } else {
      await_earlier_kernels();
    }
  } else {
    if constexpr (warpgroups > 1) raise_registers_to<warpgroups == 2 ? 232 : 160>();
    AttentionRings<config> rings;
    if (config.warpgroups > 1 && warpgroup_index() == warpgroups - 1) give_turn_to(0);
    await_earlier_kernels();
    for_each_query_tile<config, Range::is_limited>(sizes.batches, sizes.m, [&](Lanes<1> corner) {
      QueryRows<config.tile_n, Range, Scores> rows(corner, sizes.m, sizes.n, range, scores);
      float sums[config.columns / 8][4] = {};
      attend<ElementOf<Q>, config, Range::is_limited>(rings, sizes.n, rows, sums);
      rows.template finish<zeroes_nan>(sums, static_cast<int>(corner.column), config.value_depth, y,
                                       sink);
    });
    if (config.warpgroups > 1 && warpgroup_index() == 0) take_turn_as(0);
  }
}

}  // namespace ingot::rt
