#include "frontends/onnx/index_folding.h"

#include "ops/ops.h"

namespace ingot {
namespace {

Value build_ramp(Graph& graph, const Ramp& ramp, const Type& type) {
  std::optional<Value> sum;
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (ramp.steps[axis] == 0) continue;
    Value term = iota(graph, type.shape[axis]);
    if (ramp.steps[axis] != 1) term = term * ramp.steps[axis];
    if (!sum && ramp.first != 0) term = term + ramp.first;
    Shape shape(type.rank(), 1);
    shape[axis] = type.shape[axis];
    sum = sum ? *sum + reshape(term, shape) : reshape(term, shape);
  }
  if (!sum && ramp.first.is_static())
    return broadcast_to(
        graph.constant(Tensor::of<int64_t>({}, {ramp.first.value()}).cast(type.dtype)), type.shape);
  return broadcast_to(cast(sum ? *sum : size_value(graph, ramp.first), type.dtype), type.shape);
}

/// Neighbouring positions, however they are shaped and repeated, are a slice.
std::optional<Value> gather_as_view(Ramps& ramps, Value value, int axis) {
  const Value data = value.operand(0), indices = value.operand(1);
  const std::optional<Ramp> ramp = ramps.of(indices);
  if (!ramp || !provably_le(0, ramp->first) || element_count(indices.shape()) == 0)
    return std::nullopt;
  Shape shape = value.shape();
  Dim count = 1;
  for (int i = indices.rank() - 1; i >= 0; --i) {
    if (ramp->steps[i] == 0) shape[axis + i] = 1;
    if (ramp->steps[i] != 0 && ramp->steps[i] != count) return std::nullopt;
    count *= shape[axis + i];
  }
  value.graph().require(Validity().require_any(
      {equals(count, 0), at_most(ramp->first + count, data.size(axis))},
      "index {} is out of range for an axis of size {}", ramp->first + count - 1, data.size(axis)));
  const bool is_whole = ramp->first == 0 && count == data.size(axis);
  const Value part = is_whole ? data : value.graph().add(Slice{axis, ramp->first, count}, {data});
  return broadcast_to(fold_indices(ramps, reshape(part, shape)), value.shape());
}

/// The operand that a logical function passes on, as `x` of `true and x`.
std::optional<Value> deciding_operand(Ramps& ramps, Value value, const ScalarProgram& program) {
  const auto is_all = [&](int operand, int truth) {
    const std::optional<Ramp> ramp = ramps.of(value.operand(operand));
    return ramp && ramp->is_flat() && ramp->first == truth;
  };
  const bool is_and = program.is_call(Fn::logical_and);
  for (const int i : {0, 1}) {
    if ((is_and || program.is_call(Fn::logical_or)) && is_all(i, is_and ? 1 : 0))
      return value.operand(1 - i);
  }
  return std::nullopt;
}

std::optional<Value> shorten_elementwise(Ramps& ramps, Value value, const ScalarProgram& program) {
  if (const std::optional<Value> operand = deciding_operand(ramps, value, program))
    return broadcast_to(unexpanded(*operand), value.shape());
  std::vector<Value> operands = value.operands();
  std::ranges::transform(operands, operands.begin(), unexpanded);
  if (operands == value.operands()) return std::nullopt;
  return broadcast_to(value.graph().add(Elementwise{program}, operands), value.shape());
}

std::optional<Value> shorten_reshape(Ramps& ramps, Value value) {
  const Value x = value.operand(0), small = unexpanded(x);
  if (x.as<Reshape>()) return fold_indices(ramps, reshape(x.operand(0), value.shape()));
  if (small == x) return std::nullopt;
  const std::optional<Shape> shape =
      across_unit_axes(padded_to_rank(small.shape(), x.rank()), x.shape(), value.shape(), 1);
  if (!shape) return std::nullopt;
  return broadcast_to(fold_indices(ramps, reshape(small, *shape)), value.shape());
}

std::optional<Value> shorten(Ramps& ramps, Value value) {
  if (const std::optional<Ramp> ramp = ramps.of(value))
    return build_ramp(value.graph(), *ramp, value.type());
  if (const auto* op = value.as<Gather>()) return gather_as_view(ramps, value, op->axis);
  if (const auto* op = value.as<Elementwise>())
    return shorten_elementwise(ramps, value, op->program);
  if (value.as<Reshape>()) return shorten_reshape(ramps, value);
  if (value.as<Broadcast>()) return broadcast_to(unexpanded(value.operand(0)), value.shape());
  return std::nullopt;
}

}  // namespace

Value unexpanded(Value x) {
  if (!x.as<Broadcast>()) return x;
  const Shape before = padded_to_rank(x.operand(0).shape(), x.rank());
  const auto is_plain = [](const Dim& from, const Dim& to) { return from == 1 || from == to; };
  return std::ranges::equal(before, x.shape(), is_plain) ? x.operand(0) : x;
}

Value fold_indices(Ramps& ramps, Value value) {
  return value.is_constant() ? value : shorten(ramps, value).value_or(value);
}

}  // namespace ingot
