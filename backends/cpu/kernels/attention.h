// Attention in tiles; see AttentionTask.
//
// A block of keys and values is packed as panels, and stays in L2. Each tile of queries takes its
// products with the keys, turns them into weights while they are in L1, and multiplies those by the
// values. Between blocks a query keeps its largest score, its total weight and its weighted sum.
#pragma once

#include "backends/cpu/kernels/attention_weights.h"
#include "backends/cpu/kernels/gemm_panels.h"
#include "backends/cpu/kernels/gemm_tile.h"
#include "backends/cpu/kernels/key_range.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// `count` rows of A, at most `rows`, times `panels` panels that are `pitch` rows apart.
template <int rows, int vectors>
[[gnu::noinline]] void multiply_panels(int count, const float* a, Index a_pitch, const float* panel,
                                       Index panels, Index pitch, Index depth, Vec* sums,
                                       Index sums_pitch) {
  if constexpr (rows > 1) {
    if (count < rows)
      return multiply_panels<rows - 1, vectors>(count, a, a_pitch, panel, panels, pitch, depth,
                                                sums, sums_pitch);
  }
  const float* a_rows[rows];
#pragma GCC unroll 32
  for (int r = 0; r < rows; ++r) a_rows[r] = a + r * a_pitch;
  for (; panels > 0; --panels, panel += pitch * vectors * width, sums += vectors) {
    const auto tile = multiply_tile<rows, vectors>(a_rows, 1_c, panel, depth, NoPrefetch{});
#pragma GCC unroll 32
    for (int i = 0; i < rows * vectors; ++i)
      sums[i / vectors * sums_pitch + i % vectors] = tile.sums[i / vectors][i % vectors];
  }
}

template <AttentionConfig config, class Q, class K, class V, class Range, class Scores, class Sink>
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
  Range range;
  Scores scores;
  Sink sink;
  Room* room;

  void run(Index batch, Index begin, Index end) const {
    const bool has_one_block = n <= config.block_keys;
    const Index block = has_one_block ? end : block_queries;
    for (Index first = begin; first < end; first += block) {
      for (Index key = 0; key < n || key == 0; key += config.block_keys) {
        const KeySpan packed{key, min(key + config.block_keys, n)};
        bool is_packed = false;
        for (Index row = first, last = min(first + block, end); row < last; row += tile_m) {
          const auto count = static_cast<int>(min(last - row, tile_m));
          KeySpan seen = range.of(batch, row, count, n, scores);
          // In whole panels, so that a row's bits do not depend on the others of its tile.
          seen = {seen.first / tile_n * tile_n, min(ceil_div(seen.end, tile_n) * tile_n, n)};
          const Index from = max(seen.first, packed.first), to = min(seen.end, packed.end);
          if (from >= to && n > 0) continue;
          if (!is_packed) pack(batch, key, packed.end - key);
          is_packed = true;
          run_tile({batch, row, from, to - from}, count, packed, seen,
                   room->running + (has_one_block ? 0 : row - first));
        }
      }
    }
  }

 private:
  void pack(Index batch, Index key, Index keys) const {
    for (Index i = 0; i < keys; i += tile_n)
      panels_of(k).template panel<tile_n>(batch, key + i, 0, keys - i, config.key_depth,
                                          room->keys + i * config.key_depth);
    for (Index e = 0; e < config.value_depth; e += tile_n)
      panels_of(v).template panel<tile_n>(batch, e, key, config.value_depth - e, keys,
                                          room->values + e * keys);
  }

  INGOT_KERNEL_INLINE void run_tile(QuerySpan span, int count, KeySpan packed, KeySpan seen,
                                    Running* running) const {
    const bool has_earlier = span.key > seen.first;
    const Index skipped = span.key - packed.first;
    for (int r = 0; r < count; ++r)
      for_lanes(span.batch, span.row + r, 0, config.key_depth, [&](auto at) INGOT_INLINE_LAMBDA {
        room->queries[r][at.column / width] = at.load(q);
      });
    multiply_panels<tile_m, vectors>(count, reinterpret_cast<const float*>(room->queries),
                                     query_packs * width, room->keys + skipped * config.key_depth,
                                     ceil_div(span.keys, tile_n), config.key_depth,
                                     config.key_depth, room->weights[0], key_packs);
    // One stage at a time for all rows, so that their long chains of dependent steps overlap.
    Vec largest[tile_m], totals[tile_m];
    for (int r = 0; r < count; ++r) {
      largest[r] =
          score_keys(scores, {span.batch, span.row + r, span.key, span.keys}, room->weights[r]);
      if (has_earlier) largest[r] = larger(largest[r], running[r].largest);
    }
    for (int r = 0; r < count; ++r) totals[r] = weigh_keys(room->weights[r], span.keys, largest[r]);
    multiply_panels<tile_m, vectors>(count, reinterpret_cast<const float*>(room->weights),
                                     config.block_keys, room->values + skipped * tile_n,
                                     value_panels, packed.end - packed.first, span.keys,
                                     room->sums[0], value_packs);
    for (int r = 0; r < count; ++r) {
      Vec* sums = room->sums[r];
      Running& before = running[r];
      if (has_earlier) {
        const Vec decay = exp_of_nonpositive(before.largest - largest[r]);
        totals[r] = fma(before.total, decay, totals[r]);
        for (int i = 0; i < value_packs; ++i) sums[i] = fma(before.sums[i], decay, sums[i]);
      }
      if (span.key + span.keys == seen.end) {
        finish_query<config>(sink, span.batch, span.row + r, n > 0, sums, totals[r]);
      } else {
        before.largest = largest[r];
        before.total = totals[r];
        for (int i = 0; i < value_packs; ++i) before.sums[i] = sums[i];
      }
    }
  }
};

template <AttentionConfig config, class Q, class K, class V, class Range, class Scores, class Sink>
void attention(ThreadPool& pool, Index batches, Index m, Index n, Q q, K k, V v, Range range,
               Scores scores, Sink sink) {
  using Worker = AttentionWorker<config, Q, K, V, Range, Scores, Sink>;
  const Index tiles = ceil_div(m, config.tile_m), all = batches * tiles;
  const double cycles = static_cast<double>(batches * (m + 4)) * (n + 8) *
                        (config.key_depth + config.value_depth + 16) / (2 * width);
  const auto parts = static_cast<int>(min(pool.parts_for(cycles), all));
  // Tiles that see few keys are quick, so threads must be able to take over from others.
  constexpr Index least_tiles = 16, most_slices = 8;
  const auto slices = static_cast<int>(
      Range::is_limited && parts > 1 ? min(max(all / parts / least_tiles, 1), most_slices) : 1);
  pool.balance(parts, slices, [&](int part, int slice, int thread) {
    const Worker worker{n,     q,      k,    v,
                        range, scores, sink, pool.scratch<typename Worker::Room>(thread)};
    const Index piece = Index{part} * slices + slice,
                begin = share_begin(all, piece, parts * slices),
                end = share_begin(all, piece + 1, parts * slices);
    for (Index i = begin / tiles; i * tiles < end; ++i)
      worker.run(i, max(begin - i * tiles, 0) * config.tile_m,
                 min((end - i * tiles) * config.tile_m, m));
  });
}

}  // namespace ingot::rt
