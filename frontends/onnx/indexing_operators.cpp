// Operators that pick elements by their position.
#include "frontends/onnx/indices.h"
#include "frontends/onnx/operators.h"
#include "ops/ops.h"

namespace ingot {
namespace {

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
  const bool upper = node.flag("upper", true);
  const auto up_to = [&](const Argument& limit) {
    return where(upper ? greater_equal(diagonal, limit) : less_equal(diagonal, limit), x, 0);
  };
  return given ? up_to(reshape(*given, {})) : up_to(0);
}

Value import_one_hot(OnnxNode& node) {
  const Value indices = cast(node.input(0), DType::i64), values = node.input(2);
  const Dim depth = node.size_of(cast(node.input(1), DType::i64));
  const int axis = normalize_axis(node.integer("axis", -1), indices.rank() + 1);
  const Value wanted = unsqueeze(where(less(indices, 0), indices + depth, indices), axis);
  const Value all =
      reshape(iota(node.graph(), depth), joined({depth}, Shape(indices.rank() - axis, 1)));
  if (element_count(values.shape()) != 2) fail("the values must be two, not {}", values.type());
  return where(equal(wanted, all), element_of(values, 1), element_of(values, 0));
}

Value import_reverse_sequence(OnnxNode& node) {
  const Value x = node.input(0);
  const int64_t time = node.integer("time_axis", 0), batch = node.integer("batch_axis", 1);
  if (x.rank() < 2 || (time != 0 && time != 1) || batch != 1 - time)
    fail("the time and the batch must be the first two axes of {}", x.shape());
  const Value lengths =
      reshape(integer_input(node, 1), joined({x.size(batch)}, Shape(x.rank() - batch - 1, 1)));
  const Value position = positions_along(node.graph(), x.shape(), static_cast<int>(time));
  const Value source = where(less(position, lengths), lengths - 1 - position, position);
  return node.graph().add(GatherElements{static_cast<int>(time)},
                          {x, broadcast_to(source, x.shape())});
}

}  // namespace

OnnxOperators indexing_operators() {
  return {
      {"Gather", import_gather},
      {"GatherElements", import_gather_elements},
      {"GatherND", import_gather_nd},
      {"OneHot", import_one_hot},
      {"ReverseSequence", import_reverse_sequence},
      {"Trilu", import_trilu},
  };
}

}  // namespace ingot
