// Runs a long epilogue on several packs at once. Each is one chain of dependent steps, and a core
// looks too few instructions ahead to overlap such chains by itself.
#pragma once

#include "backends/cpu/kernels/lanes.h"

#ifdef __clang__
#define INGOT_INTERLEAVED [[gnu::noinline]]
#else
#define INGOT_INTERLEAVED [[gnu::noinline, gnu::optimize("schedule-insns", "sched-pressure")]]
#endif

namespace ingot::rt {

/// Its store is left for later, since the loads of the next pack could not move past it.
struct PatientLanes : WholeLanes {
  using WholeLanes::WholeLanes;

  template <class View, class Pack>
  INGOT_KERNEL_INLINE auto store(const View& view, Pack x) const {
    return [at = WholeLanes(*this), view, x]() INGOT_INLINE_LAMBDA { at.store(view, x); };
  }
};

/// `rows` by `columns` sums, whose rows are `pitch` apart, to sink(0, row + r, column + c).
template <Index pitch, bool has_edge, class Sum, class Sink>
INGOT_INTERLEAVED void drain(const Sum* sums, Index row, Index rows, Index column, Index columns,
                             const Sink sink) {
  constexpr int together = 4;
  const Index whole = columns / width * width;
  Index r = 0;
  for (; r + together <= rows; r += together) {
    for (Index c = 0; c < whole; c += width) {
      with_indices<together>([&]<int... is>() INGOT_INLINE_LAMBDA {
        [](auto... stores) INGOT_INLINE_LAMBDA {
          (stores(), ...);
        }(sink(load(sums + (r + is) * pitch + c), PatientLanes(0, row + r + is, column + c))...);
      });
    }
  }
  for (; r < rows; ++r) {
    for (Index c = 0; c < whole; c += width)
      sink(load(sums + r * pitch + c), WholeLanes(0, row + r, column + c));
  }
  for (r = 0; has_edge && whole < columns && r < rows; ++r)
    sink(load(sums + r * pitch + whole), EdgeLanes(0, row + r, column + whole, columns - whole));
}

}  // namespace ingot::rt
