// Running sums. Those of floats are kept as doubles and take their terms in order, so that a
// million terms stay accurate, and terms of one sign never turn the sums back.
#pragma once

#include "backends/cpu/kernels/lanes.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

struct Scan {
  bool exclusive, reverse;

  /// The position that comes at `step`, of `count`.
  constexpr Index position(Index step, Index count) const {
    return reverse ? count - 1 - step : step;
  }
};

/// Adds `term` to `total`, and returns the sum that belongs to that term.
template <Scan scan, class T>
INGOT_KERNEL_INLINE T advance(T& total, T term) {
  const T previous = total;
  total += term;
  return scan.exclusive ? previous : total;
}

/// The sums of floats, as two registers: GCC would take one vector of both through the stack.
struct DoubleTotals {
  using Doubles = double __attribute__((vector_size(4 * width)));
  Doubles low, high;
};

template <Scan scan>
INGOT_KERNEL_INLINE Vec advance(DoubleTotals& totals, Vec terms) {
  using Doubles = DoubleTotals::Doubles;
  using Floats = float __attribute__((vector_size(2 * width)));
  return with_indices<width / 2>([&]<int... is>() INGOT_INLINE_LAMBDA {
    const auto add = [](Doubles& total, Floats x) INGOT_INLINE_LAMBDA {
      return __builtin_convertvector(advance<scan>(total, Doubles{x[is]...}), Floats);
    };
    const Floats low = add(totals.low, load_bits<Floats>(&terms)),
                 high = add(totals.high,
                            load_bits<Floats>(reinterpret_cast<const Floats*>(&terms) + 1));
    return Vec{low[is]..., high[is]...};
  });
}

// What holds the totals of a pack's lanes, and of one lane.
DoubleTotals totals_for(Vec terms);
double total_for(double term);
template <NumberPack V>
V totals_for(V terms);
uint64_t total_for(int64_t term);
uint32_t total_for(int32_t term);

/// sink(i, 0, k) takes the sum of source(i, 0, 0..k).
template <Scan scan, class Source, class Sink>
void scan_rows(ThreadPool& pool, Index rows, Index length, Source source, Sink sink) {
  using Pack = decltype(source(WholeLanes(0, 0, 0)));
  using Term = decltype(+Pack{}[0]);
  using Total = decltype(total_for(Term{}));
  const Index packs = ceil_div(length, width);
  pool.share(rows, 4.0 * rows * length, [=](Index begin, Index end, int) {
    for (Index row = begin; row < end; ++row) {
      Total total = 0;
      const auto add_terms = [&](auto at) INGOT_INLINE_LAMBDA {
        Pack sums = at.pad(source(at), Pack{});
#pragma GCC unroll 16
        for (int i = 0; i < width; ++i) {
          const Index lane = scan.position(i, width);
          sums[lane] = static_cast<Term>(advance<scan>(total, static_cast<Total>(sums[lane])));
        }
        sink(sums, at);
      };
      for (Index step = 0; step < packs; ++step) {
        const Index column = scan.position(step, packs) * width;
        if (column + width <= length)
          add_terms(WholeLanes(row, 0, column));
        else
          add_terms(EdgeLanes(row, 0, column, length - column));
      }
    }
  });
}

/// The columns from `first` up to `last` of one batch.
template <Scan scan, Index most_packs, class Source, class Sink>
void scan_strip(Index batch, Index length, Index first, Index last, const Source source,
                const Sink sink) {
  decltype(totals_for(source(WholeLanes(0, 0, 0)))) totals[most_packs];
  __builtin_memset(totals, 0, ceil_div(last - first, width) * sizeof *totals);
  const auto add_rows = [&]<int rows>(Index step) INGOT_INLINE_LAMBDA {
    auto* next = totals;
    for_lanes(batch, 0, first, last, [&](auto at) INGOT_INLINE_LAMBDA {
      auto total = *next;
#pragma GCC unroll 2
      for (int i = 0; i < rows; ++i) {
        at.row = scan.position(step + i, length);
        sink(advance<scan>(total, source(at)), at);
      }
      *next++ = total;
    });
  };
  // Two rows at a time halve the traffic of the totals.
  for (Index step = 0; step + 1 < length; step += 2) add_rows.template operator()<2>(step);
  if (length % 2 == 1) add_rows.template operator()<1>(length - 1);
}

/// sink(i, k, j) takes the sum of source(i, 0..k, j).
template <Scan scan, class Source, class Sink>
void scan_columns(ThreadPool& pool, Index outer, Index length, Index inner, Source source,
                  Sink sink) {
  // Strips are as wide as L1 and the threads allow, so that memory is read in long runs.
  constexpr Index most_columns = 1024, line = 16;
  if (outer * inner == 0) return;
  const double cycles = 4.0 * outer * length * ceil_div(inner, width);
  const Index cuts = max(ceil_div(inner, most_columns), ceil_div(pool.parts_for(cycles), outer));
  const Index strip = ceil_div(inner, cuts * line) * line, strips = ceil_div(inner, strip);
  pool.share(outer * strips, cycles, [&](Index begin, Index end, int) {
    for (Index job = begin; job < end; ++job) {
      const Index first = job % strips * strip;
      scan_strip<scan, most_columns / width>(job / strips, length, first, min(first + strip, inner),
                                             source, sink);
    }
  });
}

}  // namespace ingot::rt
