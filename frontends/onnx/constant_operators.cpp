// Operators that make a tensor out of attributes and shapes.
#include "frontends/onnx/operators.h"
#include "frontends/onnx/structure.h"
#include "frontends/onnx/tensors.h"
#include "ops/constants.h"
#include "ops/ops.h"
#include "ops/positions.h"

namespace ingot {
namespace {

Tensor listed_constant(OnnxNode& node) {
  if (const auto x = node.attribute<float>("value_float")) return Tensor::of<float>({}, {*x});
  if (const auto x = node.attribute<int64_t>("value_int")) return Tensor::of<int64_t>({}, {*x});
  if (const auto list = node.attribute<std::vector<float>>("value_floats"))
    return Tensor::of({std::ssize(*list)}, *list);
  if (const auto list = node.attribute<std::vector<int64_t>>("value_ints"))
    return Tensor::of({std::ssize(*list)}, *list);
  node.check_all_was_read();
  fail("attribute 'value' is missing");
}

Value import_constant(OnnxNode& node) {
  const std::optional<Tensor> stored = node.attribute<Tensor>("value");
  const Tensor value = stored ? *stored : listed_constant(node);
  return is_weight(node.proto())
             ? node.scopes().weight(&node.proto(), node.proto().output(0), value)
             : node.graph().constant(value);
}

Value import_constant_of_shape(OnnxNode& node) {
  const Tensor element = node.attribute<Tensor>("value").value_or(Tensor());
  if (element.size() != 1) fail("attribute 'value' must have one element, not {}", element.size());
  return broadcast_to(node.graph().constant(element.reshaped({})), node.sizes(0));
}

Value import_shape(OnnxNode& node) {
  const Value x = node.input(0);
  const auto position = [&](int64_t axis) {
    return static_cast<int>(std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank()));
  };
  return sizes_value(node.graph(), dims_between(x.shape(), position(node.integer("start", 0)),
                                                position(node.integer("end", x.rank()))));
}

/// How many steps of `delta` stay short of `distance`.
Value steps_within(Value distance, Value delta) {
  if (is_float(delta.dtype())) return maximum(cast(ceil(distance / delta), DType::i64), 0);
  return maximum((distance + delta - sign(delta)) / delta, 0);
}

Value import_range(OnnxNode& node) {
  node.ignore("stash_type");
  const DType dtype = node.input(0).dtype(),
              wide = is_float(dtype) ? computed_type(dtype) : DType::i64;
  const auto scalar = [&](size_t i) {
    const Value x = node.input(i);
    if (element_count(x.shape()) != 1 || x.dtype() != dtype)
      fail("input {} must be a scalar of type {}, not {}", i, dtype, x.type());
    return node.folded(cast(reshape(x, {}), wide));
  };
  const Value start = scalar(0), limit = scalar(1), delta = scalar(2);
  if (peek_number(delta) == 0.0) fail("the step is 0");
  const Value length = steps_within(limit - start, delta);
  for (size_t i = 0; i < 3 && !node.folding().shapes.sizes(length); ++i) node.allow_pinning(i);
  const Value positions = iota(node.graph(), node.size_of(length));
  return cast(node.folded(cast(positions, wide) * delta + start), dtype);
}

Value import_eye_like(OnnxNode& node) {
  const Value x = node.input(0);
  if (x.rank() != 2) fail("takes a matrix, not {}", x.type());
  const Value diagonal =
      positions_along(node.graph(), x.shape(), 1) - positions_along(node.graph(), x.shape(), 0);
  const std::optional<int64_t> type = node.attribute<int64_t>("dtype");
  return cast(equal(diagonal, node.integer("k", 0)), type ? onnx_dtype(*type) : x.dtype());
}

}  // namespace

OnnxOperators constant_operators() {
  return {
      {"Constant", import_constant},
      {"ConstantOfShape", import_constant_of_shape},
      {"EyeLike", import_eye_like},
      {"Range", import_range},
      {"Shape", import_shape},
      {"Size",
       [](OnnxNode& n) { return size_value(n.graph(), element_count(n.input(0).shape())); }},
  };
}

}  // namespace ingot
