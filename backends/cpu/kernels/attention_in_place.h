// Attention for a few queries, with keys and values read where they lie: packing them would take
// longer than the products. The threads deal out blocks of keys, and their parts are merged after.
// The blocks do not depend on the threads, and so neither do the bits.
#pragma once

#include "backends/cpu/kernels/attention_weights.h"
#include "backends/cpu/kernels/key_range.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// `tile_m` divides the rows. K is (batch, d, n) and dense along d, and V is dense along e.
template <AttentionConfig config, class Q, class K, class V, class Scores>
struct KeyBlockWorker {
  static constexpr int rows = config.tile_m, key_packs = config.block_keys / width;
  static constexpr int query_packs = (config.key_depth + width - 1) / width,
                       value_packs = (config.value_depth + width - 1) / width;

  /// What a query has gathered from one block.
  struct Part {
    Vec largest, total, sums[value_packs];
  };

  Q q;
  K k;
  V v;
  Scores scores;

  /// The parts of the tile's queries are `pitch` apart. Rows that lie apart defeat the processor's
  /// own prefetching, so the keys bring in their values, and those the `next_keys`.
  [[gnu::noinline]] void run(QuerySpan span, const typename K::Element* next_keys, Part* parts,
                             Index pitch) const {
    Vec queries[rows][query_packs], weights[rows][key_packs];
    for (int r = 0; r < rows; ++r) {
      for_lanes(span.batch, span.row + r, 0, config.key_depth, [&](auto at) INGOT_INLINE_LAMBDA {
        queries[r][at.column / width] = at.pad(at.load(q), Vec{});
      });
    }
    const auto* const keys = k.at(span.batch, 0, span.key);
    for (Index i = 0; i < span.keys; i += width) {
#pragma GCC unroll 4
      for (int j = 0; j < width; ++j)
        prefetch_row<config.value_depth>(v.at(span.batch, span.key, 0) + (i + j) * v.rows);
      const Rows sums = products<width>(queries, keys, i, span.keys - 1);
#pragma GCC unroll 8
      for (int r = 0; r < rows; ++r) weights[r][i / width] = sums.of[r];
    }
    for (int r = 0; r < rows; ++r)
      parts[r * pitch].largest =
          score_keys(scores, {span.batch, span.row + r, span.key, span.keys}, weights[r]);
    for (int r = 0; r < rows; ++r)
      parts[r * pitch].total = weigh_keys(weights[r], span.keys, parts[r * pitch].largest);
    mix_values<0>(span, next_keys, weights, parts, pitch);
  }

 private:
  struct Rows {
    Vec of[rows];
  };

  template <int depth, class T>
  INGOT_KERNEL_INLINE static void prefetch_row(const T* row) {
    constexpr int line = 64 / sizeof(T);
#pragma GCC unroll 8
    for (int i = 0; i < depth; i += line) __builtin_prefetch(row + i, 0, 2);
  }

  template <int depth, class T>
  INGOT_KERNEL_INLINE static Vec pack_of(const T* row, int pack) {
    return (pack + 1) * width <= depth ? load(row + pack * width)
                                       : load_first(row + pack * width, depth % width);
  }

  /// The lanes that are `count` apart add up to the products with one of the keys from `first` on.
  template <int count, class T>
  INGOT_KERNEL_INLINE Rows products(const Vec (&queries)[rows][query_packs], const T* keys,
                                    Index first, Index last) const {
    Rows sums{};
    if constexpr (count == 1) {
      const T* key = keys + min(first, last) * k.columns;
#pragma GCC unroll 8
      for (int p = 0; p < query_packs; ++p) {
        const Vec terms = pack_of<config.key_depth>(key, p);
#pragma GCC unroll 8
        for (int r = 0; r < rows; ++r) sums.of[r] = fma(queries[r][p], terms, sums.of[r]);
      }
    } else {
      constexpr int half = count / 2;
      const Rows a = products<half>(queries, keys, first, last),
                 b = products<half>(queries, keys, first + half, last);
#pragma GCC unroll 8
      for (int r = 0; r < rows; ++r) {
        sums.of[r] =
            shuffle(a.of[r], b.of[r], [](int i) { return (i & half) != 0 ? width + i : i; }) +
            shuffle(a.of[r], b.of[r],
                    [](int i) { return (i & half) != 0 ? width + i - half : i + half; });
      }
    }
    return sums;
  }

  /// As many packs of the values at a time as the registers hold sums for.
  template <int first>
  INGOT_KERNEL_INLINE void mix_values(QuerySpan span, const typename K::Element* next_keys,
                                      const Vec (&weights)[rows][key_packs], Part* parts,
                                      Index pitch) const {
    constexpr int packs = min(value_packs - first, config.tile_n / width);
    Vec sums[rows][packs] = {};
    const auto* value = v.at(span.batch, span.key, 0);
    for (Index i = 0; i < span.keys; ++i, value += v.rows) {
      if (first == 0) prefetch_row<config.key_depth>(next_keys + i * k.columns);
#pragma GCC unroll 16
      for (int p = 0; p < packs; ++p) {
        const Vec terms = pack_of<config.value_depth>(value, first + p);
#pragma GCC unroll 8
        for (int r = 0; r < rows; ++r)
          sums[r][p] = fma(splat(reinterpret_cast<const float*>(weights[r])[i]), terms, sums[r][p]);
      }
    }
#pragma GCC unroll 32
    for (int i = 0; i < rows * packs; ++i)
      parts[i / packs * pitch].sums[first + i % packs] = sums[i / packs][i % packs];
    if constexpr (first + packs < value_packs)
      mix_values<first + packs>(span, next_keys, weights, parts, pitch);
  }
};

/// `room` holds a part for each query and block.
template <AttentionConfig config, class Q, class K, class V, class Range, class Scores, class Sink>
void attention_in_place(ThreadPool& pool, Index batches, Index m, Index n, Q q, K k, V v,
                        Range range, Scores scores, Sink sink, float* room) {
  using Worker = KeyBlockWorker<config, Q, K, V, Scores>;
  using Part = typename Worker::Part;
  const Worker worker{q, k, v, scores};
  auto* const parts = reinterpret_cast<Part*>(room);
  const Index blocks = ceil_div(n, config.block_keys);
  const double cycles = static_cast<double>(batches * (m + 4)) * n *
                        (config.key_depth + config.value_depth + 16) / (2 * width);
  // All heads take one block before the next, since a cache holds them side by side.
  pool.share(blocks * batches, cycles, [&](Index begin, Index end, int /*part*/) {
    for (Index i = begin; i < end; ++i) {
      const Index block = i / batches, batch = i % batches, start = block * config.block_keys;
      const auto* next_keys =
          k.at((i + 1) % batches, 0, min((i + 1) / batches, blocks - 1) * config.block_keys);
      for (Index row = 0; row < m; row += config.tile_m) {
        const KeySpan seen = range.of(batch, row, config.tile_m, n, scores);
        const Index first = max(start, seen.first / width * width),
                    keys = min(start + config.block_keys, seen.end) - first;
        worker.run({batch, row, keys > 0 ? first : start, max(keys, 0)}, next_keys,
                   parts + (batch * m + row) * blocks + block, blocks);
      }
    }
  });
  pool.share(batches * m, static_cast<double>(batches * m * blocks) * (Worker::value_packs + 10),
             [&](Index begin, Index end, int /*part*/) {
               for (Index query = begin; query < end; ++query) {
                 const Part* const own = parts + query * blocks;
                 Part all{splat(-__FLT_MAX__), {}, {}};
                 for (Index i = 0; i < blocks; ++i)
                   all.largest = larger(own[i].largest, all.largest);
                 for (Index i = 0; i < blocks; ++i) {
                   const Vec share = exp_of_nonpositive(own[i].largest - all.largest);
                   all.total = fma(own[i].total, share, all.total);
                   for (int p = 0; p < Worker::value_packs; ++p)
                     all.sums[p] = fma(own[i].sums[p], share, all.sums[p]);
                 }
                 finish_query<config>(sink, query / m, query % m, n > 0, all.sums, all.total);
               }
             });
}

}  // namespace ingot::rt
