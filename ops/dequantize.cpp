#include "ops/dequantize.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "ops/constants.h"
#include "ops/ops.h"

namespace ingot {
namespace {

/// Of codes, a zero and a scale.
ScalarProgram decoding(DType codes) {
  ScalarBuilder builder;
  const auto next = [&](DType dtype) { return builder.cast(builder.input(dtype), DType::f32); };
  const Register code = next(codes), centred = builder.call(Fn::sub, {code, next(DType::f32)});
  return builder.finish(builder.call(Fn::mul, {centred, next(DType::f32)}));
}

/// Each element along the axis `times` times, up to that size.
Recipe repeated(const Recipe& x, int axis, int64_t times, int64_t size) {
  Extents shape = x.shape(), strides = row_major_strides(shape), stretched = shape;
  if (shape[axis] == size) return x;
  if (shape[axis] == 1) {
    stretched[axis] = size;
    return x.broadcast_to(stretched);
  }
  stretched[axis] *= times;
  shape.insert(shape.begin() + axis + 1, times);
  strides.insert(strides.begin() + axis + 1, 0);
  const Recipe whole = x.viewed(shape, strides).reshaped(stretched);
  stretched[axis] = size;
  return whole.viewed(stretched, row_major_strides(whole.shape()));
}

bool is_float_cast(Value value) {
  const auto* op = value.as<Elementwise>();
  return op && op->program.is_cast() && is_float(value.dtype()) && size_of(value.dtype()) > 1 &&
         value.dtype() != DType::f64 && is_float(value.operand(0).dtype()) &&
         value.shape() == value.operand(0).shape();
}

std::optional<CodedWeight> joined_weights(const std::vector<Value>& values, int axis) {
  std::optional<CodedWeight> first;
  std::vector<Recipe> codes, scales, zeros;
  for (const Value value : values) {
    const std::optional<CodedWeight> given = as_coded_weight(value);
    if (!given) return std::nullopt;
    const CodedWeight part = given->spread_along(axis);
    if (!first) first = part;
    if (part.encoding != first->encoding || part.codes.dtype() != first->codes.dtype() ||
        part.scales.dtype() != first->scales.dtype())
      return std::nullopt;
    codes.push_back(part.codes);
    scales.push_back(part.scales);
    zeros.push_back(part.zeros.cast(DType::f32));
  }
  return CodedWeight{first->encoding, Recipe::join(codes, axis), Recipe::join(scales, axis),
                     Recipe::join(zeros, axis)};
}

}  // namespace

Extents Encoding::grid(const Extents& codes) const {
  Extents sizes;
  for (size_t axis = 0; axis < codes.size(); ++axis)
    sizes.push_back(ceil_div(codes[axis], block[axis]).value());
  return sizes;
}

std::string to_string(const Encoding& encoding) {
  return fmt::format("{} bits in blocks of {}{}", encoding.bits, encoding.block,
                     encoding.rounds_activations ? ", rounding" : "");
}

Validity Dequantize::validate(Operands in) const {
  Validity validity = takes_operands(in, 3);
  if (!validity) return validity;
  validity.require(is_static(in[0].shape) && in[0].shape.size() == encoding.block.size() &&
                       std::ranges::all_of(encoding.block, [](int64_t n) { return n > 0; }),
                   "{} cannot be read as {}", in[0], to_string(encoding));
  if (!validity) return validity;
  const Shape grid = to_shape(encoding.grid(ingot::evaluate(in[0].shape, {})));
  return validity.require(in[1].shape == grid && in[2].shape == grid,
                          "the scales and zeros of {} must be {}, not {} and {}", in[0], grid,
                          in[1].shape, in[2].shape);
}

Tensor Dequantize::evaluate(Tensors in) const {
  return CodedWeight{encoding, in[0], in[1], in[2]}.decoded().evaluate();
}

Value Dequantize::in_plain_ops(const std::vector<Value>& operands) const {
  const Value codes = operands[0];
  const auto spread = [&](Value numbers) {
    for (int axis = 0; axis < codes.rank(); ++axis) {
      if (numbers.size(axis) != 1)
        numbers = over_blocks(numbers, axis, encoding.block[axis], codes.size(axis));
    }
    return cast(numbers, DType::f32);
  };
  return cast(CodedActivations{codes, spread(operands[2]), spread(operands[1])}.decoded(), dtype);
}

Value over_blocks(Value numbers, int axis, int64_t block, const Dim& size) {
  Shape shape = numbers.shape();
  numbers.graph().require(Validity().require_any(
      {equals(shape[axis], ceil_div(size, block))},
      "{} does not hold one value for each block of {} in {}", numbers.type(), block, size));
  shape.insert(shape.begin() + axis + 1, block);
  return slice(flatten(broadcast_to(unsqueeze(numbers, axis + 1), shape), axis, axis + 1), axis, 0,
               size);
}

bool CodedWeight::is_by_channel() const {
  return scales.size() == 1 || (scales.size() == scales.shape().front() && encoding.block[0] == 1);
}

CodedWeight CodedWeight::transposed(const Axes& order) const {
  Encoding turned = encoding;
  for (size_t i = 0; i < order.size(); ++i) turned.block[i] = encoding.block[order[i]];
  return {turned, codes.transposed(order), scales.transposed(order), zeros.transposed(order)};
}

std::optional<CodedWeight> CodedWeight::reshaped(const Extents& target) const {
  if (target == shape()) return *this;
  // In the order of memory, stretches over which the scale changes alternate with others.
  struct Stretch {
    int64_t size;
    bool changes;
  };
  std::deque<Stretch> stretches;
  for (size_t axis = 0; axis < shape().size(); ++axis) {
    const int64_t count = scales.shape()[axis], size = shape()[axis];
    if (count > 1 && count * encoding.block[axis] != size) return std::nullopt;
    for (const Stretch next : {Stretch{count, true}, Stretch{size / count, false}}) {
      if (!stretches.empty() && stretches.back().changes == next.changes)
        stretches.back().size *= next.size;
      else if (next.size > 1)
        stretches.push_back(next);
    }
  }
  const auto take = [&](int64_t most, bool changes) -> int64_t {
    if (stretches.empty() || stretches.front().changes != changes) return 1;
    const int64_t taken = std::gcd(most, stretches.front().size);
    stretches.front().size /= taken;
    if (stretches.front().size == 1) stretches.pop_front();
    return taken;
  };
  Encoding regrouped{encoding.bits, {}, encoding.rounds_activations};
  for (const int64_t size : target) {
    const int64_t block = size / take(size, true);
    if (take(block, false) != block) return std::nullopt;
    regrouped.block.push_back(block);
  }
  const Extents grid = regrouped.grid(target);
  return CodedWeight{regrouped, codes.reshaped(target), scales.reshaped(grid),
                     zeros.reshaped(grid)};
}

CodedWeight CodedWeight::spread_along(int axis) const {
  Encoding fine = encoding;
  const int64_t times = std::exchange(fine.block[axis], 1), size = shape()[axis];
  return {fine, codes, repeated(scales, axis, times, size), repeated(zeros, axis, times, size)};
}

Recipe CodedWeight::decoded() const {
  CodedWeight fine = *this;
  for (int axis = 0; axis < codes.rank(); ++axis) fine = fine.spread_along(axis);
  return Recipe::call(Fn::mul,
                      {Recipe::call(Fn::sub, {codes.cast(DType::f32), fine.zeros.cast(DType::f32)}),
                       fine.scales.cast(DType::f32)});
}

Value CodedWeight::add_to(Graph& graph, DType dtype) const {
  return graph.add(
      Dequantize{encoding, dtype},
      {add_constant(graph, codes), add_constant(graph, scales), add_constant(graph, zeros)});
}

std::optional<CodedWeight> as_coded_weight(Value value) {
  if (!is_static(value.shape()) || element_count(value.shape()) == 0) return std::nullopt;
  const std::vector<Value> in = value.operands();
  if (const auto* op = value.as<Dequantize>()) {
    if (!std::ranges::all_of(in, &Value::is_constant)) return std::nullopt;
    return CodedWeight{op->encoding, recipe_of(in[0]), recipe_of(in[1]), recipe_of(in[2])};
  }
  if (const auto* op = value.as<Concat>()) return joined_weights(in, op->axis);
  const auto* transpose = value.as<Transpose>();
  if (!transpose && !value.as<Reshape>() && !is_float_cast(value)) return std::nullopt;
  const std::optional<CodedWeight> before = as_coded_weight(in[0]);
  if (!before) return std::nullopt;
  return transpose ? before->transposed(transpose->order)
                   : before->reshaped(evaluate(value.shape(), {}));
}

Value CodedActivations::decoded() const {
  return codes.graph().add(Elementwise{decoding(codes.dtype())}, {codes, zero, scale});
}

std::optional<CodedActivations> CodedActivations::behind(Value value) {
  if (is_float_cast(value)) return behind(value.operand(0));
  if (is_view(value)) {
    const std::optional<CodedActivations> before = behind(value.operand(0));
    if (!before || element_count(before->zero.shape()) * element_count(before->scale.shape()) != 1)
      return std::nullopt;
    return CodedActivations{value.graph().add(value.op(), {before->codes}),
                            reshape(before->zero, {}), reshape(before->scale, {})};
  }
  const auto* op = value.as<Elementwise>();
  const std::vector<Value> in = value.operands();
  if (!op || in.size() != 3 || in[0].shape() != value.shape() ||
      to_string(op->program) != to_string(decoding(in[0].dtype())))
    return std::nullopt;
  return CodedActivations{in[0], in[1], in[2]};
}

Value nearest_codes(Value steps, Value zero, DType dtype) {
  // A compiler may leave out subtracting 0, but not adding it.
  return cast(round(steps) - (0 - cast(zero, DType::f32)), dtype);
}

CodedActivations quantized_by_range(Value x, const std::vector<int64_t>& axes) {
  const bool keeps_axes = !axes.empty();
  const Value least = minimum(amin(x, axes, keeps_axes), 0),
              range = maximum(amax(x, axes, keeps_axes), 0) - least;
  const Value scale = where(equal(range, 0), 1, range / UINT8_MAX),
              zero = cast(cast(round(-least / scale), DType::u8), DType::f32);
  return {nearest_codes(x / scale, zero, DType::u8), zero, scale};
}

}  // namespace ingot
