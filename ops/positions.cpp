#include "ops/positions.h"

#include "ops/flow.h"

namespace ingot {

Value filled(Graph& graph, const Shape& shape, DType dtype, double number) {
  return broadcast_to(graph.constant(Tensor::of<double>({}, {number}).cast(dtype)), shape);
}

Value positions_along(Graph& graph, const Shape& shape, int axis) {
  return reshape(iota(graph, shape[axis]),
                 joined({shape[axis]}, Shape(shape.size() - axis - 1, 1)));
}

Value checked_positions(Value indices, const Dim& size) {
  const Value wide = cast(indices, DType::i64);
  return where(less(wide, 0), wide + size, wide) +
         gather(filled(indices.graph(), {size}, DType::i64), indices);
}

Value true_positions(Value x) {
  Graph& graph = x.graph();
  const Value is_true = cast(flatten(x), DType::boolean), ones = cast(is_true, DType::i64);
  const Dim count = read_size(sum(ones), {0, std::min(ones.size(0).range().max, max_size)});
  // All others go to one spare place at the end.
  const Value places = where(is_true, cumsum(ones, 0, /*exclusive=*/true), count);
  return slice(scatter(filled(graph, {count + 1}, DType::i64), places, iota(graph, ones.size(0))),
               0, 0, count);
}

std::vector<Value> coordinates_of(Value positions, const Shape& shape) {
  std::vector<Value> coordinates;
  for (int axis = 0, rank = static_cast<int>(shape.size()); axis < rank; ++axis) {
    const Dim stride = element_count(dims_between(shape, axis + 1, rank));
    const Value quotient = stride == 1 ? positions : positions / stride;
    coordinates.push_back(axis == 0 ? quotient : fmod(quotient, shape[axis]));
  }
  return coordinates;
}

}  // namespace ingot
