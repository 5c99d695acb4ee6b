// What the ops that normalise each row of a tensor have in common.
#pragma once

#include <functional>

#include "graph/op.h"

namespace ingot {

Validity takes_rows_of_floats(Operands in);
/// M rows of N elements.
DimMap row_dims(Operands in);
/// A copy of `x` in f64, in which `change` has seen each row.
Tensor transform_rows(const Tensor& x, const std::function<void(std::span<double>)>& change);

}  // namespace ingot
