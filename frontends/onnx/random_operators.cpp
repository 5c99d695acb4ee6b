// Random numbers are a hash of the element's position and of a seed that each run draws anew, so
// they are the same on every device and for any number of threads.
#include <bit>
#include <numbers>

#include "frontends/onnx/operators.h"
#include "frontends/onnx/tensors.h"
#include "ops/elementwise.h"
#include "ops/flow.h"
#include "ops/positions.h"

namespace ingot {
namespace {

Value high_bits(Value x, int count) {
  return bit_and(shift_right(x, 64 - count), (int64_t{1} << count) - 1);
}

/// SplitMix64.
Value random_bits(OnnxNode& node, const Shape& shape) {
  const auto times = [](Value x, uint64_t factor) { return x * static_cast<int64_t>(factor); };
  const auto stirred = [](Value x, int distance) {
    return bit_xor(x, high_bits(x, 64 - distance));
  };
  const Value positions = reshape(iota(node.graph(), element_count(shape)), shape);
  const Value state =
      times(bit_xor(positions, std::bit_cast<int64_t>(node.real("seed", 0))), 0x9e3779b97f4a7c15) +
      draw_seed(node.graph());
  return stirred(
      times(stirred(times(stirred(state, 30), 0xbf58476d1ce4e5b9), 27), 0x94d049bb133111eb), 31);
}

/// Between 0 and 1, and never either.
Value uniform_of(Value bits) {
  return (cast(cast(high_bits(bits, 23), DType::i32), DType::f32) + 0.5) * 0x1p-23;
}

Value uniform_numbers(OnnxNode& node, const Shape& shape) {
  const double low = node.real("low", 0);
  return uniform_of(random_bits(node, shape)) * (node.real("high", 1) - low) + low;
}

/// Box and Muller's.
Value normal_numbers(OnnxNode& node, const Shape& shape) {
  const Value bits = random_bits(node, shape);
  const Value normal = sqrt(log(uniform_of(bits)) * -2) *
                       cos(uniform_of(shift_left(bits, 32)) * (2 * std::numbers::pi));
  return normal * node.real("scale", 1) + node.real("mean", 0);
}

Value as_stated(OnnxNode& node, Value x, DType otherwise) {
  const std::optional<int64_t> type = node.attribute<int64_t>("dtype");
  return cast(x, type ? onnx_dtype(*type) : otherwise);
}

OnnxOperator of_shape(Value (*numbers)(OnnxNode&, const Shape&)) {
  return [=](OnnxNode& n) {
    return as_stated(n, numbers(n, to_shape(n.required<Extents>("shape"))), DType::f32);
  };
}

OnnxOperator like_input(Value (*numbers)(OnnxNode&, const Shape&)) {
  return
      [=](OnnxNode& n) { return as_stated(n, numbers(n, n.input(0).shape()), n.input(0).dtype()); };
}

Value import_bernoulli(OnnxNode& node) {
  const Value p = node.input(0);
  return as_stated(node, less(uniform_of(random_bits(node, p.shape())), cast(p, DType::f32)),
                   p.dtype());
}

/// A class is the number of running sums that lie below a uniform number.
Value import_multinomial(OnnxNode& node) {
  const Value logits = cast(node.input(0), DType::f32);
  if (logits.rank() != 2) fail("takes [batch, classes], not {}", logits.shape());
  const Value sums = unsqueeze(cumsum(softmax(logits), 1), 1);
  const Value drawn =
      uniform_of(random_bits(node, {logits.size(0), node.integer("sample_size", 1), 1})) *
      amax(sums, {2}, true);
  return as_stated(node, sum(cast(less(sums, drawn), DType::i32), {2}), DType::i32);
}

}  // namespace

OnnxOperators random_operators() {
  return {
      {"Bernoulli", import_bernoulli},
      {"Multinomial", import_multinomial},
      {"RandomNormal", of_shape(normal_numbers)},
      {"RandomNormalLike", like_input(normal_numbers)},
      {"RandomUniform", of_shape(uniform_numbers)},
      {"RandomUniformLike", like_input(uniform_numbers)},
  };
}

}  // namespace ingot
