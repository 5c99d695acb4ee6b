// Attention in tiles; see AttentionTask.
//
// A block of keys and values is packed as panels, and stays in L2. Each tile of queries takes its
// products with the keys, turns them into weights while they are in L1, and multiplies those by the
// values. Between blocks a query keeps its largest score, its total weight and its weighted sum.
#pragma once

#include "backends/cpu/kernels/attention_in_place.h"
#include "backends/cpu/kernels/gemm_panels.h"
#include "backends/cpu/kernels/gemm_tile.h"
#include "backends/cpu/kernels/math.h"
#include "backends/cpu/kernels/reducers.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

struct AttentionConfig {
  int key_depth, value_depth;
  int tile_m, tile_n;
  int block_keys;  ///< A multiple of `tile_n`.
  bool zeroes_nan;
};

/// `count` rows of A, at most `rows`, times `panels` panels that follow each other.
template <int rows, int vectors>
[[gnu::noinline]] void multiply_panels(int count, const float* a, Index a_pitch, const float* panel,
                                       Index panels, Index depth, Vec* sums, Index sums_pitch) {
  if constexpr (rows > 1) {
    if (count < rows)
      return multiply_panels<rows - 1, vectors>(count, a, a_pitch, panel, panels, depth, sums,
                                                sums_pitch);
  }
  const float* a_rows[rows];
#pragma GCC unroll 32
  for (int r = 0; r < rows; ++r) a_rows[r] = a + r * a_pitch;
  for (; panels > 0; --panels, panel += depth * vectors * width, sums += vectors) {
    const auto tile = multiply_tile<rows, vectors>(a_rows, 1_c, panel, depth, NoPrefetch{});
#pragma GCC unroll 32
    for (int i = 0; i < rows * vectors; ++i)
      sums[i / vectors * sums_pitch + i % vectors] = tile.sums[i / vectors][i % vectors];
  }
}

template <AttentionConfig config, class Q, class K, class V, class Scores, class Sink>
struct AttentionWorker {
  static constexpr int tile_m = config.tile_m, tile_n = config.tile_n, vectors = tile_n / width;
  static constexpr int key_packs = config.block_keys / width,
                       query_packs = (config.key_depth + width - 1) / width;
  static constexpr int value_panels = (config.value_depth + tile_n - 1) / tile_n,
                       value_packs = value_panels * vectors;

  /// What a query has gathered from the keys so far.
  struct Running {
    Vec largest, total, sums[value_packs];
  };
  struct Room {
    float keys[config.block_keys * config.key_depth],
        values[config.block_keys * value_panels * tile_n];
    Vec queries[tile_m][query_packs], weights[tile_m][key_packs], sums[tile_m][value_packs];
    Running running[tile_m];  ///< It goes on to the end of the scratch.
  };
  static_assert(sizeof(Room) <= ThreadPool::scratch_bytes);
  static constexpr Index block_queries =
      (1 + (ThreadPool::scratch_bytes - sizeof(Room)) / (tile_m * sizeof(Running))) * tile_m;

  Index n;
  Q q;
  K k;  ///< As (batch, d, n).
  V v;
  Scores scores;
  Sink sink;
  Room* room;
  bool reads_in_place;

  void run(Index batch, Index begin, Index end) const {
    const bool has_one_block = n <= config.block_keys;
    const Index block = has_one_block ? end : block_queries;
    Running* const running = room->running;
    for (Index first = begin; first < end; first += block) {
      Index key = 0;
      do {
        const Index keys = min(n - key, config.block_keys);
        if (!reads_in_place) pack(batch, key, keys);
        for (Index row = first, last = min(first + block, end); row < last; row += tile_m)
          run_tile({batch, row, key, keys}, static_cast<int>(min(last - row, tile_m)),
                   running + (has_one_block ? 0 : row - first));
        key += keys;
      } while (key < n);
    }
  }

 private:
  /// A query, and some of the keys.
  struct Span {
    Index batch, row, key, keys;
  };

  void pack(Index batch, Index key, Index keys) const {
    for (Index i = 0; i < keys; i += tile_n)
      panels_of(k).template panel<tile_n>(batch, key + i, 0, keys - i, config.key_depth,
                                          room->keys + i * config.key_depth);
    for (Index e = 0; e < config.value_depth; e += tile_n)
      panels_of(v).template panel<tile_n>(batch, e, key, config.value_depth - e, keys,
                                          room->values + e * keys);
  }

  INGOT_KERNEL_INLINE void multiply_keys(Span span, int count) const {
    if (!reads_in_place) {
      return multiply_panels<tile_m, vectors>(
          count, reinterpret_cast<const float*>(room->queries), query_packs * width, room->keys,
          ceil_div(span.keys, tile_n), config.key_depth, room->weights[0], key_packs);
    }
    for (int r = 0; r < count; ++r)
      query_times_keys<config.key_depth>(room->queries[r], k, span.batch, span.key, span.keys,
                                         reinterpret_cast<float*>(room->weights[r]));
  }

  INGOT_KERNEL_INLINE void multiply_values(Span span, int count) const {
    if (!reads_in_place) {
      return multiply_panels<tile_m, vectors>(count, reinterpret_cast<const float*>(room->weights),
                                              config.block_keys, room->values, value_panels,
                                              span.keys, room->sums[0], value_packs);
    }
    for (int r = 0; r < count; ++r)
      weights_times_values<config.value_depth>(reinterpret_cast<const float*>(room->weights[r]), v,
                                               span.batch, span.key, span.keys, room->sums[r]);
  }

  INGOT_KERNEL_INLINE void run_tile(Span span, int count, Running* running) const {
    for (int r = 0; r < count; ++r)
      for_lanes(span.batch, span.row + r, 0, config.key_depth, [&](auto at) INGOT_INLINE_LAMBDA {
        room->queries[r][at.column / width] = at.load(q);
      });
    multiply_keys(span, count);
    // One stage at a time for all rows, so that their long chains of dependent steps overlap.
    Vec largest[tile_m], totals[tile_m];
    for (int r = 0; r < count; ++r) {
      largest[r] = score({span.batch, span.row + r, span.key, span.keys}, room->weights[r]);
      if (span.key > 0) largest[r] = larger(largest[r], running[r].largest);
    }
    for (int r = 0; r < count; ++r) totals[r] = weigh(room->weights[r], span.keys, largest[r]);
    multiply_values(span, count);
    for (int r = 0; r < count; ++r) {
      Vec* sums = room->sums[r];
      Running& before = running[r];
      if (span.key > 0) {
        const Vec decay = exp_of_nonpositive(before.largest - largest[r]);
        totals[r] = fma(before.total, decay, totals[r]);
        for (int i = 0; i < value_packs; ++i) sums[i] = fma(before.sums[i], decay, sums[i]);
      }
      if (span.key + span.keys == n) {
        finish(span.batch, span.row + r, sums, totals[r]);
      } else {
        before.largest = largest[r];
        before.total = totals[r];
        for (int i = 0; i < value_packs; ++i) before.sums[i] = sums[i];
      }
    }
  }

  /// Turns products into scores, and returns the largest. That is never -inf, so that keys which
  /// are masked out weigh 0 also where all are. A NaN is left for the weights to show.
  INGOT_KERNEL_INLINE Vec score(Span span, Vec* packs) const {
    Vec largest = splat(-__FLT_MAX__);
    for_lanes(span.batch, span.row, span.key, span.key + span.keys,
              [&](auto at) INGOT_INLINE_LAMBDA {
                *packs = at.pad(scores(*packs, at), splat(-infinity));
                largest = larger(*packs++, largest);
              });
    return fold_lanes<Larger>(largest);
  }

  /// Turns scores into weights, and returns a pack whose lanes add up to their total.
  INGOT_KERNEL_INLINE static Vec weigh(Vec* packs, Index keys, Vec largest) {
    const Index count = ceil_div(keys, width);
    Vec total{};
#pragma GCC unroll 4
    for (Index i = 0; i < count; ++i) total += packs[i] = exp_of_nonpositive(packs[i] - largest);
    return total;
  }

  INGOT_KERNEL_INLINE void finish(Index batch, Index row, const Vec* sums, Vec totals) const {
    const Vec total = fold_lanes<Sum>(totals);
    // With no weight at all, the sums are zeros. They stay so, or become 0 * inf.
    const Vec factor =
        1 / (config.zeroes_nan || n == 0 ? where(equal(total, Vec{}), splat(1.0F), total) : total);
    for_lanes(batch, row, 0, config.value_depth, [&](auto at) INGOT_INLINE_LAMBDA {
      const Vec mean = sums[at.column / width] * factor;
      sink(config.zeroes_nan ? zero_unless(logical_not(is_nan(total)), mean) : mean, at);
    });
  }

  struct Larger {
    INGOT_KERNEL_INLINE static Vec combine(Vec a, Vec b) { return larger(a, b); }
  };
};

template <AttentionConfig config, class Q, class K, class V, class Scores, class Sink>
void attention(ThreadPool& pool, Index batches, Index m, Index n, Q q, K k, V v, Scores scores,
               Sink sink) {
  using Worker = AttentionWorker<config, Q, K, V, Scores, Sink>;
  const Index tiles = ceil_div(m, config.tile_m);
  const double cycles = static_cast<double>(batches * (m + 4)) * (n + 8) *
                        (config.key_depth + config.value_depth + 16) / (2 * width);
  const bool reads_in_place =
      m <= 2 && is_dense(k.rows, 0, config.key_depth) && is_dense(v.columns, 0, config.value_depth);
  pool.share(batches * tiles, cycles, [&](Index begin, Index end, int part) {
    const Worker worker{
        n, q, k, v, scores, sink, pool.scratch<typename Worker::Room>(part), reads_in_place};
    for (Index i = begin / tiles; i * tiles < end; ++i)
      worker.run(i, max(begin - i * tiles, 0) * config.tile_m,
                 min((end - i * tiles) * config.tile_m, m));
  });
}

}  // namespace ingot::rt
