// How a window's axis reads a line that is dealt out by its stride. The compiler uses this too.
#pragma once

#include "runtime/index_math.h"

namespace ingot::rt {

/// Line number `phase` holds every stride'th input from `phase * dilation` on. For neighbouring
/// outputs, a tap then reads neighbours in one line.
struct Phases {
  Index taps, period = 1, step;

  constexpr Phases(Index taps, Index stride, Index dilation) : taps(taps), step(dilation) {
    for (Index rest = stride; rest != 0;) {  // Euclid's algorithm.
      const Index next = step % rest;
      step = rest;
      rest = next;
    }
    period = stride / step;
    step = dilation / step;
  }

  constexpr Index count() const { return min(taps, period); }
  constexpr Index phase(Index tap) const { return tap % period; }
  /// Where in its line a tap's first input is.
  constexpr Index shift(Index tap) const { return tap / period * step; }
  /// How much longer than the outputs a line is.
  constexpr Index halo() const { return shift(taps - 1); }
};

}  // namespace ingot::rt
