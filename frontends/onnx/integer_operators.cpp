// The operators that take bytes and their scales.
#include "frontends/onnx/operators.h"
#include "frontends/onnx/quantization.h"
#include "frontends/onnx/shape_folding.h"
#include "frontends/onnx/window_attributes.h"
#include "ops/dequantize.h"
#include "ops/elementwise.h"
#include "ops/integer_product.h"
#include "ops/positions.h"

namespace ingot {
namespace {

/// Bytes, and what stands for 0 among them.
struct Bytes {
  Value codes;
  std::optional<Value> zero;

  Value zero_along(int64_t axis) const {
    if (!is_narrow_integer(codes.dtype())) fail("takes 8-bit integers, not {}", codes.type());
    return zero ? along_axis(*zero, axis, codes.rank()) : filled(codes.graph(), {}, codes.dtype());
  }
  Value centred(int64_t axis) const { return widened(codes) - widened(zero_along(axis)); }
  bool are_weights() const {
    return is_static(codes.shape()) && inputs_behind(codes).empty() && is_byte(codes.dtype()) &&
           element_count(codes.shape()) != 0;
  }
};

Bytes bytes_at(OnnxNode& node, size_t codes, size_t zero) {
  return {node.input(codes), node.optional_input(zero)};
}

Value exact_product(const Bytes& a, const Bytes& b) {
  if (!b.are_weights() || b.codes.rank() != 2 || a.codes.rank() < 2 || !is_byte(a.codes.dtype()))
    return matmul(a.centred(-2), b.centred(-1));
  return integer_product({}, a.codes, a.zero_along(-2), transpose(b.codes), b.zero_along(-1));
}

Value exact_conv(OnnxNode& node, const Bytes& x, const Bytes& weights) {
  if (!weights.are_weights() || !is_byte(x.codes.dtype()) || x.zero_along(1).rank() != 0)
    return conv_of(node, x.centred(1), weights.centred(0), std::nullopt);
  const IntegerProduct op{WindowAttributes(node, x.codes, weights.codes).window(),
                          node.integer("group", 1)};
  return to_channels_first(integer_product(op, to_channels_last(x.codes), x.zero_along(1),
                                           to_channels_last(weights.codes), weights.zero_along(0)));
}

Value real_of(OnnxNode& node, size_t i, int64_t axis, int rank) {
  return along_axis(cast(node.input(i), DType::f32), axis, rank);
}

/// The output's scale is input `i`, and its zero the next.
Value requantized(OnnxNode& node, Value sums, Value scale, size_t i) {
  return nearest_codes(cast(sums, DType::f32) * (scale / real_of(node, i, 0, 0)),
                       reshape(node.input(i + 1), {}), node.input(i + 1).dtype());
}

Value import_qlinear_matmul(OnnxNode& node) {
  const Value sums = exact_product(bytes_at(node, 0, 2), bytes_at(node, 3, 5));
  return requantized(node, sums,
                     real_of(node, 1, -2, sums.rank()) * real_of(node, 4, -1, sums.rank()), 6);
}

Value import_qlinear_conv(OnnxNode& node) {
  Value sums = exact_conv(node, bytes_at(node, 0, 2), bytes_at(node, 3, 5));
  if (const std::optional<Value> bias = node.optional_input(8))
    sums = sums + along_axis(*bias, 1, sums.rank());
  return requantized(node, sums,
                     real_of(node, 1, 1, sums.rank()) * real_of(node, 4, 1, sums.rank()), 6);
}

Value plus_bias(Value y, const std::optional<Value>& bias) { return bias ? y + *bias : y; }

Value import_qgemm(OnnxNode& node) {
  Bytes a = bytes_at(node, 0, 2), b = bytes_at(node, 3, 5);
  if (node.flag("transA")) a.codes = transpose(a.codes);
  if (node.flag("transB")) b.codes = transpose(b.codes);
  const Value sums = plus_bias(exact_product(a, b), node.optional_input(6));
  const Value scale = real_of(node, 1, 0, 2) * real_of(node, 4, 1, 2) * node.real("alpha", 1);
  return node.optional_input(7) ? requantized(node, sums, scale, 7)
                                : cast(sums, DType::f32) * scale;
}

Value import_dynamic_quantize_matmul(OnnxNode& node) {
  const auto [codes, zero, scale] = quantized_by_range(node.input(0));
  const Value sums = exact_product({codes, cast(zero, DType::u8)}, bytes_at(node, 1, 3));
  return plus_bias(cast(sums, DType::f32) * (scale * real_of(node, 2, -1, sums.rank())),
                   node.optional_input(4));
}

Value import_matmul_integer_to_float(OnnxNode& node) {
  const Value sums = exact_product(bytes_at(node, 0, 4), bytes_at(node, 1, 5));
  const Value y = cast(sums, DType::f32) *
                  (real_of(node, 2, -2, sums.rank()) * real_of(node, 3, -1, sums.rank()));
  return plus_bias(cast(y, node.input(2).dtype()), node.optional_input(6));
}

/// A float function of one or two quantised inputs, which the output's scale and zero follow.
template <class Function>
auto in_floats(Function function) {
  return [=](OnnxNode& node) {
    const DType dtype = node.input(0).dtype();
    if constexpr (std::is_invocable_v<Function, OnnxNode&, Value>)
      return quantized_output(node, function(node, dequantized_input(node, 0)), 3, dtype);
    else
      return quantized_output(
          node, function(dequantized_input(node, 0), dequantized_input(node, 3)), 6, dtype);
  };
}

/// A pool of images that the attribute `channels_last` describes.
template <class Pool>
auto pooled(Pool pool) {
  return in_floats([=](OnnxNode& node, Value x) {
    return node.flag("channels_last") ? to_channels_last(pool(node, to_channels_first(x)))
                                      : pool(node, x);
  });
}

Value import_qlinear_concat(OnnxNode& node) {
  std::vector<Value> parts;
  for (size_t i = 2; i < node.input_count(); i += 3)
    parts.push_back(quantized_output(node, dequantized_input(node, i), 0, node.input(i).dtype()));
  return concat(parts, node.required<int64_t>("axis"));
}

Value quantized_softmax(OnnxNode& node, Value x) {
  constexpr int64_t first_with_one_axis = 13;
  const int axis = normalize_axis(node.integer("axis", -1), x.rank());
  if (node.required<int64_t>("opset") >= first_with_one_axis) return softmax(x, axis);
  return reshape(softmax(flatten(x, axis)), x.shape());
}

}  // namespace

OnnxOperators integer_operators() {
  using N = OnnxNode&;
  return {
      {"ConvInteger", [](N n) { return exact_conv(n, bytes_at(n, 0, 2), bytes_at(n, 1, 3)); }},
      {"MatMulInteger", [](N n) { return exact_product(bytes_at(n, 0, 2), bytes_at(n, 1, 3)); }},
      {"QLinearConv", import_qlinear_conv},
      {"QLinearMatMul", import_qlinear_matmul},
      {"com.microsoft.DynamicQuantizeMatMul", import_dynamic_quantize_matmul},
      {"com.microsoft.MatMulIntegerToFloat", import_matmul_integer_to_float},
      {"com.microsoft.QGemm", import_qgemm},
      {"com.microsoft.QLinearAdd", in_floats([](Value a, Value b) { return a + b; })},
      {"com.microsoft.QLinearAveragePool", pooled(average_pool_of)},
      {"com.microsoft.QLinearConcat", import_qlinear_concat},
      {"com.microsoft.QLinearGlobalAveragePool",
       pooled([](N, Value x) { return global_avg_pool(x); })},
      {"com.microsoft.QLinearLeakyRelu",
       in_floats([](N n, Value x) { return leaky_relu(x, n.real("alpha", 0.01)); })},
      {"com.microsoft.QLinearMul", in_floats([](Value a, Value b) { return a * b; })},
      {"com.microsoft.QLinearSigmoid", in_floats([](N, Value x) { return sigmoid(x); })},
      {"com.microsoft.QLinearSoftmax", in_floats(quantized_softmax)},
  };
}

}  // namespace ingot
