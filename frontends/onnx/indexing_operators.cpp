// Operators that pick elements by their position.
#include "frontends/onnx/operators.h"
#include "ops/ops.h"

namespace ingot {
namespace {

Value integer_input(OnnxNode& node, size_t i) {
  const Value indices = node.input(i);
  if (!is_integer(indices.dtype())) fail("indices must be i64 or i32, not {}", indices.type());
  return indices;
}

/// The positions along `axis` of a tensor of this shape, shaped to broadcast against it.
Value positions_along(Graph& graph, const Shape& shape, int axis) {
  return reshape(iota(graph, shape[axis]),
                 joined({shape[axis]}, Shape(shape.size() - axis - 1, 1)));
}

/// Indices into an axis of `size`, counted from its start. Once they are merged with those of
/// other axes, one out of range would go unnoticed; so a gather, of zeros, checks them here.
Value checked_positions(OnnxNode& node, Value indices, const Dim& size) {
  const Shape& shape = indices.shape();
  if (const std::optional<Ramp> ramp = node.folding().ramps.of(indices);
      ramp && provably_le(0, ramp->lowest(shape)) && provably_lt(ramp->highest(shape), size))
    return cast(indices, DType::i64);
  const Value zeros = broadcast_to(indices.graph().constant(Tensor(DType::i64, {})), {size});
  const Value wide = cast(indices, DType::i64);
  return where(less(wide, 0), wide + size, wide) + gather(zeros, indices);
}

/// Picks from the leading axes of `data`, with one tensor of positions for each of them.
Value gather_at(OnnxNode& node, Value data, const std::vector<Value>& positions) {
  Value linear = positions.front();
  for (int axis = 1; axis < std::ssize(positions); ++axis)
    linear = linear * data.size(axis) + positions[axis];
  return gather(flatten(data, 0, std::ssize(positions) - 1), node.folded(linear));
}

Value import_gather(OnnxNode& node) {
  const Value data = node.input(0), indices = integer_input(node, 1);
  const int64_t axis = node.integer("axis", 0);
  const std::optional<Shape> known = indices.rank() == 0 ? node.known_sizes(1) : std::nullopt;
  return known ? select(data, axis, known->front()) : gather(data, indices, axis);
}

Value import_gather_elements(OnnxNode& node) {
  const Value data = node.input(0), indices = integer_input(node, 1);
  const int picked = normalize_axis(node.integer("axis", 0), data.rank());
  constexpr std::string_view why_not = "the indices {} do not fit the data {}";
  if (indices.rank() != data.rank()) fail(why_not, indices.shape(), data.shape());
  const Axes others = other_axes({picked}, data.rank());
  for (const int axis : others) {
    node.graph().require(Validity().require_any({at_most(indices.size(axis), data.size(axis))},
                                                why_not, indices.shape(), data.shape()));
  }
  if (!indices.is_constant() && !node.folding().ramps.of(indices)) {
    Value part = data;
    for (const int axis : others) {
      if (indices.size(axis) != data.size(axis))
        part = node.graph().add(Slice{axis, 0, indices.size(axis)}, {part});
    }
    return node.graph().add(GatherElements{picked}, {part, indices});
  }
  // Positions that are known may fold into a view.
  std::vector<Value> positions;
  for (const int axis : axis_range(0, data.rank())) {
    positions.push_back(axis == picked ? checked_positions(node, indices, data.size(axis))
                                       : positions_along(node.graph(), indices.shape(), axis));
  }
  return gather_at(node, data, positions);
}

/// Number `i` of each tuple. Exporters stack them from tensors about which more is known.
Value coordinate(Value tuples, int64_t i) {
  const auto* stacked = tuples.as<Concat>();
  const auto is_single = [](Value part) { return part.size(-1) == 1; };
  if (stacked && stacked->axis == tuples.rank() - 1 &&
      std::ranges::all_of(tuples.operands(), is_single))
    return squeeze(tuples.operand(i), -1);
  return select(tuples, -1, i);
}

Value import_gather_nd(OnnxNode& node) {
  const Value data = node.input(0), indices = integer_input(node, 1);
  const int64_t batch_axes = node.integer("batch_dims", 0), picked_axes = indices.size(-1).value();
  constexpr std::string_view why_not = "the indices {} do not fit the data {} with batch_dims={}";
  if (batch_axes < 0 || batch_axes >= indices.rank() || picked_axes < 1 ||
      picked_axes > data.rank() - batch_axes) {
    fail(why_not, indices.shape(), data.shape(), batch_axes);
  }
  if (batch_axes == 0 && picked_axes == 1) return gather(data, node.folded(squeeze(indices, -1)));
  const Shape tuples = dims_between(indices.shape(), 0, indices.rank() - 1);
  std::vector<Value> positions;
  for (int axis = 0; axis < batch_axes; ++axis) {
    node.graph().require(Validity().require_any({equals(tuples[axis], data.size(axis))}, why_not,
                                                indices.shape(), data.shape(), batch_axes));
    positions.push_back(positions_along(node.graph(), tuples, axis));
  }
  for (int64_t i = 0; i < picked_axes; ++i)
    positions.push_back(checked_positions(node, coordinate(indices, i), data.size(batch_axes + i)));
  return gather_at(node, data, positions);
}

Value import_trilu(OnnxNode& node) {
  const Value x = node.input(0);
  if (x.rank() < 2) fail("the input needs two dimensions or more, but is {}", x.shape());
  const Shape matrix{x.size(-2), x.size(-1)};
  const Value diagonal =
      positions_along(node.graph(), matrix, 1) - positions_along(node.graph(), matrix, 0);
  const std::optional<Value> given = node.optional_input(1);
  const Argument limit = given ? Argument(reshape(*given, {})) : Argument(0);
  const bool upper = node.flag("upper", true);
  return where(upper ? greater_equal(diagonal, limit) : less_equal(diagonal, limit), x, 0);
}

}  // namespace

OnnxOperators indexing_operators() {
  return {
      {"Gather", import_gather},
      {"GatherElements", import_gather_elements},
      {"GatherND", import_gather_nd},
      {"Trilu", import_trilu},
  };
}

}  // namespace ingot
