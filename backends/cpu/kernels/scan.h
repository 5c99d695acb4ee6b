// Running sums. Floats are summed a few at a time, and their totals are kept as doubles, so that a
// million terms stay accurate.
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

template <class Pack>
INGOT_KERNEL_INLINE auto as_totals(Pack x) {
  using F64 = double __attribute__((vector_size(8 * width)));
  if constexpr (same<Pack, Vec>)
    return __builtin_convertvector(x, F64);
  else
    return x;
}

/// Adds `term` to `total`, and returns the sum that belongs to that term.
template <Scan scan, class T>
INGOT_KERNEL_INLINE T advance(T& total, T term) {
  const T previous = total;
  total += term;
  return scan.exclusive ? previous : total;
}

/// Moves the lanes on in the scan's direction, and brings in zeros.
template <Scan scan, int distance, class Pack>
INGOT_KERNEL_INLINE Pack shifted(Pack x) {
  return shuffle(x, Pack{}, [](int lane) {
    const int from = scan.reverse ? lane + distance : lane - distance;
    return from >= 0 && from < width ? from : width + lane;
  });
}

/// The running sums within a pack.
template <Scan scan, int distance = 1, class Pack>
INGOT_KERNEL_INLINE Pack scan_lanes(Pack x) {
  if constexpr (distance < width)
    return scan_lanes<scan, 2 * distance>(x + shifted<scan, distance>(x));
  else
    return x;
}

/// sink(i, 0, k) takes the sum of source(i, 0, 0..k).
template <Scan scan, class Source, class Sink>
void scan_rows(Pool& pool, Index rows, Index length, Source source, Sink sink) {
  const Index packs = ceil_div(length, width);
  pool.share(rows, 8.0 * rows * packs, [=](Index begin, Index end, int) {
    for (Index row = begin; row < end; ++row) {
      using Pack = decltype(source(WholeLanes(0, 0, 0)));
      auto total = as_totals(Pack{})[0];
      const auto add_terms = [&](auto at) INGOT_INLINE_LAMBDA {
        const Pack sums = scan_lanes<scan>(at.pad(source(at), Pack{}));
        sink(splat(static_cast<decltype(+sums[0])>(total)) +
                 (scan.exclusive ? shifted<scan, 1>(sums) : sums),
             at);
        total += sums[scan.position(width - 1, width)];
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

/// The columns from `first` up to `last` of one batch. Converting each term would cost more than
/// moving it, so a few rows at a time are summed as they are, and only then join the totals.
template <Scan scan, Index most_packs, class Source, class Sink>
void scan_strip(Index batch, Index length, Index first, Index last, const Source source,
                const Sink sink) {
  using Pack = decltype(source(WholeLanes(0, 0, 0)));
  constexpr Index block = 32;
  const Index packs = ceil_div(last - first, width);
  decltype(as_totals(Pack{})) totals[most_packs];
  Pack rounded[most_packs], recent[most_packs];
  for (Index i = 0; i < packs; ++i) totals[i] = as_totals(recent[i] = Pack{});
  for (Index begin = 0; begin < length; begin += block) {
    for (Index i = 0; i < packs; ++i) {
      totals[i] += as_totals(recent[i]);
      rounded[i] = __builtin_convertvector(totals[i], Pack);
      recent[i] = Pack{};
    }
    for (Index step = begin; step < min(begin + block, length); ++step) {
      Index i = 0;
      for_lanes(batch, scan.position(step, length), first, last, [&](auto at) INGOT_INLINE_LAMBDA {
        sink(rounded[i] + advance<scan>(recent[i], source(at)), at);
        ++i;
      });
    }
  }
}

/// sink(i, k, j) takes the sum of source(i, 0..k, j).
template <Scan scan, class Source, class Sink>
void scan_columns(Pool& pool, Index outer, Index length, Index inner, Source source, Sink sink) {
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
