// Reductions across memory: result(batch, 0, column) folds source(batch, row, column) over the
// rows. A strip of columns keeps its running results in L1 while the rows stream past.
#pragma once

#include "backends/cpu/kernels/reduce_rows.h"

namespace ingot::rt {

/// The columns from `begin` up to `end` of one batch.
struct Strip {
  /// 16 KB of floats: half of L1, and a whole page of each row.
  static constexpr Index most_columns = 4096;

  Index batch, begin, end;

  Index packs() const { return ceil_div(end - begin, width); }
};

/// Cuts each batch into strips: narrow enough for their state, and so that threads have work.
struct Strips {
  Index columns, strip_columns, per_batch, count;

  Strips(Index batches, Index columns, Index most_columns, Index wanted) : columns(columns) {
    constexpr Index least_columns = 16 * width;
    const Index for_threads = batches >= 4 * wanted || batches % wanted == 0 ? 1 : wanted;
    const Index cuts = ceil_div(ceil_div(columns, most_columns), for_threads) * for_threads;
    strip_columns = max(ceil_div(columns, max(cuts, 1) * width) * width, least_columns);
    per_batch = ceil_div(columns, strip_columns);
    count = batches * per_batch;
  }

  Strip operator[](Index i) const {
    const Index batch = per_batch == 1 ? i : i / per_batch,
                begin = (i - batch * per_batch) * strip_columns;
    return {batch, begin, min(begin + strip_columns, columns)};
  }
};

/// Calls `visit(row, step, count)` for the `count` rows `row`, `row + step`, ...: one of each
/// stream, and then the rows that are left over alone.
template <int streams, class Visit>
INGOT_KERNEL_INLINE void for_row_streams(Index first, Index end, Visit visit) {
  const Index step = (end - first) / streams;
  for (Index row = first; row < first + step; ++row) visit(row, step, Fixed<streams>{});
  for (Index row = first + streams * step; row < end; ++row) visit(row, 0, 1_c);
}

/// Folds the rows from `first` up to `end` into `totals`. Many rows are halved as in
/// `fold_streams`, each level of which needs room for another strip after `totals`.
template <class Reducer, class Source, class V>
void fold_strip(const Source& shared_source, Strip strip, Index first, Index end, V* totals) {
  constexpr Index block_rows = 256 * stream_count;
  const Index packs = strip.packs();
  if (end - first > block_rows) {
    const Index middle = first + ceil_div(end - first, 2 * block_rows) * block_rows;
    fold_strip<Reducer>(shared_source, strip, first, middle, totals);
    fold_strip<Reducer>(shared_source, strip, middle, end, totals + packs);
    for (Index i = 0; i < packs; ++i) totals[i] = Reducer::combine(totals[i], totals[packs + i]);
    return;
  }
  const Source source = shared_source;
  for (Index i = 0; i < packs; ++i) totals[i] = Reducer::template neutral<V>();
  for_row_streams<stream_count>(
      first, end, [&](Index row, Index step, auto count) INGOT_INLINE_LAMBDA {
        V* total = totals;
        for_lanes(strip.batch, row, strip.begin, strip.end, [&](auto at) INGOT_INLINE_LAMBDA {
          V x = source(at);
#pragma GCC unroll 4
          for (Index i = 1; i < count.value; ++i) {
            at.row += step;
            x = Reducer::combine(x, source(at));
          }
          *total = Reducer::combine(*total, x);
          ++total;
        });
      });
}

template <class Reducer, class Batches, class Length, class Columns, class Source, class Sink>
void reduce_columns(ThreadPool& pool, Batches batches, Length length, Columns columns,
                    Source source, Sink sink) {
  using V = SourcePack<Source>;
  const Index levels = 64 - __builtin_clzll(length | 1);
  const Index room = ThreadPool::scratch_bytes / static_cast<Index>(sizeof(V)) / levels * width;
  const double cycles = fold_cycles(batches * length * max(columns, width));
  const int parts = pool.parts_for(cycles);
  const Strips strips(batches, columns, min(Strip::most_columns, room), parts);
  const auto finish = [=](Strip strip, const V* totals) {
    for (Index column = strip.begin; column < strip.end; column += width)
      sink(*totals++, EdgeLanes(strip.batch, 0, column, min(strip.end - column, width)));
  };

  if (strips.count >= parts) {
    return pool.share(strips.count, cycles, [&](Index begin, Index end, int part) {
      for (Index i = begin; i < end; ++i) {
        fold_strip<Reducer>(source, strips[i], 0, length, pool.scratch<V>(part));
        finish(strips[i], pool.scratch<V>(part));
      }
    });
  }
  // Few and narrow strips: the threads share the rows of each, and a second stage merges.
  for (Index i = 0; i < strips.count; ++i) {
    const Strip strip = strips[i];
    pool.run(parts, [&](int part) {
      fold_strip<Reducer>(source, strip, share_begin(length, part, parts),
                          share_begin(length, part + 1, parts), pool.scratch<V>(part));
    });
    V* totals = pool.scratch<V>(0);
    for (int part = 1; part < parts; ++part) {
      for (Index pack = 0; pack < strip.packs(); ++pack)
        totals[pack] = Reducer::combine(totals[pack], pool.scratch<V>(part)[pack]);
    }
    finish(strip, totals);
  }
}

}  // namespace ingot::rt
