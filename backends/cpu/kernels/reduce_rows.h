// Reductions along memory: result(0, 0, row) folds source(0, row, column) over the columns.
#pragma once

#include "backends/cpu/kernels/fold.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// Whether the threads should share each row, because the rows are too few to share evenly.
inline bool splits_rows(const ThreadPool& pool, Index rows, Index length) {
  const Index parts = pool.parts_for(fold_cycles(length));
  return parts > 1 && rows < 4 * parts && rows % parts != 0;
}

/// Two stages: each thread takes a span of the row, and `merge(front, back)` joins their results.
template <class Span, class Merge>
auto split_row(ThreadPool& pool, Index length, Span span, Merge merge) {
  using Result = decltype(span(0, 0));
  const int parts = pool.parts_for(fold_cycles(length));
  pool.run(parts, [&](int part) {
    *pool.scratch<Result>(part) =
        span(share_begin(length, part, parts), share_begin(length, part + 1, parts));
  });
  Result total = *pool.scratch<Result>(0);
  for (int part = 1; part < parts; ++part) total = merge(total, *pool.scratch<Result>(part));
  return total;
}

template <class Reducer, class Source, class Sink>
void reduce_long_rows(Index begin, Index end, Index length, const Source& source,
                      const Sink& sink) {
  using V = SourcePack<Source>;
  const auto finish = [&](V(&packs)[width], Index first, Index count) {
    sink(fold_each<Reducer>(packs), EdgeLanes(0, 0, first, count));
  };
  const Index quarter = quarter_of(end - begin);
  V packs[stream_count][width] = {};
  for (Index first = begin; first < begin + quarter; first += width) {
    for (int i = 0; i < width; ++i) {
      V totals[stream_count];
      fold_streams<Reducer>(source, {first + i, quarter, 0, 0}, 0, length, totals);
      for (int s = 0; s < stream_count; ++s) packs[s][i] = totals[s];
    }
    for (int s = 0; s < stream_count; ++s) finish(packs[s], first + s * quarter, width);
  }
  for (Index first = begin + stream_count * quarter; first < end; first += width) {
    const Index count = min(end - first, width);
    for (Index i = 0; i < count; ++i)
      packs[0][i] = fold_span<Reducer>(source, first + i, 0, length);
    finish(packs[0], first, count);
  }
}

template <class Reducer, class Rows, class Length, class Source, class Sink>
void reduce_rows(ThreadPool& pool, Rows rows, Length length, Source source, Sink sink) {
  using V = SourcePack<Source>;
  if (length > short_row && splits_rows(pool, rows, length)) {
    for (Index row = 0; row < rows; ++row) {
      const V total = split_row(
          pool, length,
          [&](Index begin, Index end) { return fold_span<Reducer>(source, row, begin, end); },
          [](V a, V b) { return Reducer::combine(a, b); });
      sink(fold_lanes<Reducer>(total), EdgeLanes(0, 0, row, 1));
    }
    return;
  }
  pool.share(rows, fold_cycles(rows * (length + width)), [=](Index begin, Index end, int) {
    if (length > short_row) return reduce_long_rows<Reducer>(begin, end, length, source, sink);
    take_turns(begin, end, width, [&](Index first, Index count) INGOT_INLINE_LAMBDA {
      sink(fold_short_rows<Reducer>(source, first, count, length), EdgeLanes(0, 0, first, count));
    });
  });
}

}  // namespace ingot::rt
