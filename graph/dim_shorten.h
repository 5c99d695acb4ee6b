#pragma once

#include "graph/dim.h"

namespace ingot {

/// An equal formula with fewer atoms, if clamps or quotients in a sum complete each other:
/// `min(n, 2) + max(n - 2, 0)` is `n`, and so is `floor_div(n, 2) + floor_div(n + 1, 2)`.
/// `+` does not do this, since it must stay the sum of polynomials.
Dim shortened(const Dim& dim);

}  // namespace ingot
