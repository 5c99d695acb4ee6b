// The softmax of an attention, over keys that come in blocks.
#pragma once

#include "backends/cpu/kernels/lanes.h"
#include "backends/cpu/kernels/math.h"
#include "backends/cpu/kernels/reducers.h"
#include "backends/cpu/kernels/transpose.h"

namespace ingot::rt {

struct AttentionConfig {
  int key_depth, value_depth;
  int tile_m, tile_n;
  int block_keys;  ///< A multiple of `tile_n`.
  bool zeroes_nan;
};

/// A query, and some of the keys.
struct QuerySpan {
  Index batch, row, key, keys;
};

struct LargerScore {
  INGOT_KERNEL_INLINE static Vec combine(Vec a, Vec b) { return larger(a, b); }
};

/// Turns products into scores, and returns the largest. That is never -inf, so that keys which
/// are masked out weigh 0 also where all are. A NaN is left for the weights to show.
template <class Scores>
INGOT_KERNEL_INLINE Vec score_keys(const Scores& scores, QuerySpan span, Vec* packs) {
  Vec largest = splat(-__FLT_MAX__);
  for_lanes(span.batch, span.row, span.key, span.key + span.keys, [&](auto at) INGOT_INLINE_LAMBDA {
    *packs = at.pad(scores(*packs, at), splat(-infinity));
    largest = larger(*packs++, largest);
  });
  return fold_lanes<LargerScore>(largest);
}

/// Turns scores into weights, and returns a pack whose lanes add up to their total.
INGOT_KERNEL_INLINE Vec weigh_keys(Vec* packs, Index keys, Vec largest) {
  const Index count = ceil_div(keys, width);
  Vec total{};
#pragma GCC unroll 4
  for (Index i = 0; i < count; ++i) total += packs[i] = exp_of_nonpositive(packs[i] - largest);
  return total;
}

/// Hands a query's weighted mean to the sink.
template <AttentionConfig config, class Sink>
INGOT_KERNEL_INLINE void finish_query(const Sink& sink, Index batch, Index row, bool has_keys,
                                      const Vec* sums, Vec totals) {
  const Vec total = fold_lanes<Sum>(totals);
  // With no weight at all, the sums are zeros. They stay so, or become 0 * inf.
  const Vec factor =
      1 / (config.zeroes_nan || !has_keys ? where(equal(total, Vec{}), splat(1.0F), total) : total);
  for_lanes(batch, row, 0, config.value_depth, [&](auto at) INGOT_INLINE_LAMBDA {
    const Vec mean = sums[at.column / width] * factor;
    sink(config.zeroes_nan ? zero_unless(logical_not(is_nan(total)), mean) : mean, at);
  });
}

}  // namespace ingot::rt
