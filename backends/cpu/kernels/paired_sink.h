// The sink of a projection; see plan/projection.h. The weights lie so that each two neighbouring
// packs of a tile are the left and the right sides of some pairs.
#pragma once

#include "backends/cpu/kernels/lanes.h"

namespace ingot::rt {

template <class Sink>
struct PairedSink {
  Sink sink;

  /// `rows` by `columns` sums, whose rows are `pitch` apart.
  [[gnu::noinline]] void drain(const float* sums, Index pitch, Index row, Index rows, Index column,
                               Index columns) const {
    const Sink own = sink;  // Locals stay in registers across the stores.
    for (Index c = 0; c < columns; c += 2 * width) {
      for (Index r = 0; r < rows; ++r)
        own(load(sums + r * pitch + c), load(sums + r * pitch + c + width),
            WholeLanes(0, row + r, (column + c) / 2));
    }
  }
};

template <class Sink>
PairedSink<Sink> paired(Sink sink) {
  return {sink};
}

template <class Sink>
inline constexpr bool is_paired = false;
template <class Sink>
inline constexpr bool is_paired<PairedSink<Sink>> = true;

}  // namespace ingot::rt
