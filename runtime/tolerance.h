// How far a result may lie from the right one: the rule of `verify`, the tuner and the runner.
#pragma once

#include <math.h>

#include "runtime/interface.h"

namespace ingot::rt {

struct Tolerance {
  double of_own, of_largest;  ///< An element may be off by these shares of |want| and max|want|.
  double relative_l2 = INFINITY;
  double of_integers = 0;  ///< The share that may differ, since near-ties move an argmax.
};

/// For values that were computed in this ingot_dtype.
constexpr Tolerance tolerance_of(int precision) {
  if (precision != INGOT_F16 && precision != INGOT_BF16) return {1e-4, 1e-4};
  const double l2 = precision == INGOT_F16 ? 5e-3 : 4e-2;
  return {0, 3 * l2, l2, 0.02};
}

struct Differences {
  size_t count = 0, first = 0;  ///< Of the elements that are too far off.
  double largest_value = 0, largest_error = 0, relative_l2 = 0;
  bool is_tolerated = true;
};

/// `got(i)` and `want(i)` give the elements. NaNs and infinities must match.
template <class Got, class Want>
Differences compare_floats(size_t size, Got got, Want want, const Tolerance& tolerance) {
  Differences found;
  for (size_t i = 0; i < size; ++i) {
    if (isfinite(want(i))) found.largest_value = fmax(found.largest_value, fabs(want(i)));
  }
  double error_squares = 0, value_squares = 0;
  for (size_t i = 0; i < size; ++i) {
    const double x = got(i), y = want(i), error = fabs(x - y);
    const double limit = tolerance.of_own * fabs(y) + tolerance.of_largest * found.largest_value;
    const bool is_close = isfinite(y) ? error <= limit : x == y || (isnan(x) && isnan(y));
    if (!is_close && found.count++ == 0) found.first = i;
    if (!isfinite(y)) continue;
    found.largest_error = fmax(found.largest_error, error);
    error_squares += error * error;
    value_squares += y * y;
  }
  found.relative_l2 = error_squares == 0 ? 0 : ::sqrt(error_squares / value_squares);
  found.is_tolerated = found.count == 0 && !(found.relative_l2 > tolerance.relative_l2);
  return found;
}

template <class Got, class Want>
Differences compare_integers(size_t size, Got got, Want want, const Tolerance& tolerance) {
  Differences found;
  for (size_t i = 0; i < size; ++i) {
    if (got(i) != want(i) && found.count++ == 0) found.first = i;
  }
  found.is_tolerated =
      static_cast<double>(found.count) <= tolerance.of_integers * static_cast<double>(size);
  return found;
}

}  // namespace ingot::rt
