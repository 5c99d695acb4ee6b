#pragma once

#include "ops/builders.h"

namespace ingot {

/// How many positions an interpolation reads on each side.
inline int radius_of(Interpolation mode) { return mode == Interpolation::cubic ? 2 : 1; }

/// The weight of an element at that distance from a coordinate.
inline Value tap_weight(Value distance, Interpolation mode, double cubic_a = -0.75) {
  const Value x = abs(distance);
  if (mode != Interpolation::cubic) return relu(1 - x);
  const Value near = ((cubic_a + 2) * x - (cubic_a + 3)) * x * x + 1,
              far = (((x - 5) * x + 8) * x - 4) * cubic_a;
  return where(less_equal(x, 1), near, where(less(x, 2), far, 0));
}

/// Takes `nearest`, `linear` and `cubic`, also with `bi` in front.
inline Interpolation parse_interpolation(std::string_view name) {
  if (name == "nearest") return Interpolation::nearest;
  if (name == "linear" || name == "bilinear") return Interpolation::linear;
  if (name == "cubic" || name == "bicubic") return Interpolation::cubic;
  fail("the mode {} is none of nearest, linear and cubic", in_quotes(name));
}

GridSampleOptions::Outside parse_outside(std::string_view name);

}  // namespace ingot
