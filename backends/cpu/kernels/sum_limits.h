// Limits that the kernels and the compiler's choice among them share.
#pragma once

#include "runtime/element.h"

namespace ingot::rt {

/// A running sum of this many floats stays accurate.
inline constexpr Index longest_sum = 2048;

/// Up to this many rows of A, packing B does not pay.
inline constexpr Index most_rows_in_place = 16;

}  // namespace ingot::rt
