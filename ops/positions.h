// Small builders for the ops that are spelt with indices.
#pragma once

#include "ops/builders.h"

namespace ingot {

/// One number, in that shape.
Value filled(Graph& graph, const Shape& shape, DType dtype, double number = 0);

/// The positions along `axis` of a tensor of this shape, shaped to broadcast against it.
Value positions_along(Graph& graph, const Shape& shape, int axis);

/// Indices into an axis of `size`, as i64 and counted from its start. Once they are merged with
/// those of other axes, one out of range would go unnoticed; so they are checked here.
Value checked_positions(Value indices, const Dim& size);

/// Where a flattened tensor is not 0. Their number depends on data.
Value true_positions(Value x);

/// The coordinates of positions in a flattened tensor of that shape, one value for each axis.
std::vector<Value> coordinates_of(Value positions, const Shape& shape);

}  // namespace ingot
