#include <numbers>

#include "frontends/onnx/activations.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/quantization.h"
#include "frontends/onnx/tensors.h"
#include "ops/constants.h"
#include "ops/ops.h"

namespace ingot {
namespace {

/// An operator that is one scalar function of its inputs.
OnnxOperator call_of(Fn fn) {
  return [fn](OnnxNode& node) {
    std::vector<Argument> arguments;
    arguments.reserve(describe(fn).arity);
    for (int i = 0; i < describe(fn).arity; ++i) arguments.emplace_back(node.input(i));
    return elementwise(fn, arguments);
  };
}

/// Combines any number of inputs from left to right.
Value combine_all(Fn fn, const std::vector<Value>& inputs) {
  Value result = inputs.front();
  for (const Value next : std::span(inputs).subspan(1)) result = elementwise(fn, {result, next});
  return result;
}

Value import_cast(OnnxNode& node, DType dtype) {
  node.ignore("round_mode");  // It concerns a type that is refused.
  return cast_as_told(node, node.input(0), dtype);
}

Value import_clip(OnnxNode& node) {
  Value x = node.input(0);
  if (node.opset() < 11) {
    constexpr double largest = std::numeric_limits<float>::max();
    return clamp(x, node.real("min", -largest), node.real("max", largest));
  }
  if (const auto low = node.optional_input(1)) x = maximum(x, *low);
  if (const auto high = node.optional_input(2)) x = minimum(x, *high);
  return x;
}

std::vector<Value> import_dropout(OnnxNode& node) {
  node.ignore("ratio");
  node.ignore("seed");
  const auto is_zero = [](std::optional<Value> x) {
    if (x) fix_weights_behind(*x);
    return x && peek_number(*x) == 0.0;
  };
  const std::optional<Value> ratio = node.optional_input(1), training = node.optional_input(2);
  if (training && !is_zero(training) && !is_zero(ratio))
    fail("training mode is not supported; export the model in evaluation mode");
  const Value x = node.input(0);
  const Tensor kept =
      Tensor::of<float>({}, {1}).cast(node.opset() < 10 ? x.dtype() : DType::boolean);
  return {x, broadcast_to(node.graph().constant(kept), x.shape())};
}

Value import_gelu(OnnxNode& node) {
  const Value x = node.input(0);
  const std::string form = node.attribute<std::string>("approximate").value_or("none");
  if (form == "none") return gelu(x);
  if (form != "tanh") fail("'approximate' must be 'none' or 'tanh', not {}", in_quotes(form));
  return gelu_by_tanh(x);
}

Value import_is_inf(OnnxNode& node) {
  const Value x = node.input(0);
  Value result = is_inf(x);
  if (!node.flag("detect_negative", true)) result = logical_and(result, greater(x, 0));
  if (!node.flag("detect_positive", true)) result = logical_and(result, less(x, 0));
  return result;
}

/// From here on every f32 is even.
constexpr int64_t f32_integers = int64_t{1} << 24;

Value real_power(Value base, Value exponent) {
  return pow(as_real(base), cast(exponent, as_real(base).dtype()));
}

Value float_to_integer_power(Value base, Value exponent) {
  const Value power = real_power(base, exponent);
  if (base.dtype() == DType::f64 || is_narrow_integer(exponent.dtype())) return power;
  const Value is_rounded =
      logical_or(greater(exponent, f32_integers), less(exponent, -f32_integers));
  const Value lost_odd = logical_and(is_rounded, equal(mod(exponent, 2), 1));
  const Value has_sign = logical_or(less(base, 0), less(1 / base, 0));
  return where(logical_and(lost_odd, has_sign), -power, power);
}

/// In floats 3^2 may come to just under 9, so whole exponents take the integer power.
Value integer_to_float_power(Value base, Value exponent) {
  constexpr double even_limit = 0x1p62;  // A cast would saturate at an odd number.
  const Value whole = cast(clamp(cast(exponent, DType::f32), -even_limit, even_limit), DType::i64);
  return where(equal(floor(exponent), exponent),
               cast(pow(cast(base, DType::i64), whole), base.dtype()),
               cast(real_power(base, exponent), base.dtype()));
}

Value import_pow(OnnxNode& node) {
  const Value base = node.input(0), exponent = node.input(1);
  if (base.dtype() == exponent.dtype()) return pow(base, exponent);
  if (!is_float(base.dtype())) {
    if (is_float(exponent.dtype())) return integer_to_float_power(base, exponent);
    return cast(pow(cast(base, DType::i64), cast(exponent, DType::i64)), base.dtype());
  }
  const std::optional<double> number = peek_number(exponent);
  if (number && std::abs(*number) <= f32_integers && exponent.rank() <= base.rank()) {
    fix_weights_behind(exponent);
    return pow(base, *number);
  }
  const auto power = is_float(exponent.dtype()) ? real_power : float_to_integer_power;
  return cast(power(base, exponent), base.dtype());
}

Value import_prelu(OnnxNode& node) {
  const Value x = node.input(0), slope = node.input(1);
  node.graph().require(Validity().require_broadcast_to(slope.shape(), x.shape(), "the slope"));
  return where(less(x, 0), x * slope, x);
}

Value import_selu(OnnxNode& node) {
  return elu(node.input(0), node.real("alpha", 1.6732632423543772)) *
         node.real("gamma", 1.0507009873554805);
}

Value import_swish(OnnxNode& node) {
  const Value x = node.input(0);
  const double alpha = node.real("alpha", 1);
  return alpha == 1 ? silu(x) : x * sigmoid(x * alpha);
}

Value import_celu(OnnxNode& node) {
  const Value x = node.input(0);
  const double alpha = node.real("alpha", 1);
  return relu(x) + minimum(expm1(x / alpha) * alpha, 0);
}

Value import_shrink(OnnxNode& node) {
  const Value x = as_real(node.input(0));
  const double bias = node.real("bias", 0), limit = node.real("lambd", 0.5);
  return cast(where(less(x, -limit), x + bias, where(greater(x, limit), x - bias, 0)),
              node.input(0).dtype());
}

OnnxResults import_bit_shift(OnnxNode& node) {
  node.required<std::string>("direction");
  return call_of(node.choice<bool>("direction", {"LEFT", "RIGHT"}) ? Fn::shift_right
                                                                   : Fn::shift_left)(node);
}

Value import_bitwise_not(OnnxNode& node) {
  return cast(bit_xor(widened(node.input(0)), -1), node.input(0).dtype());
}

}  // namespace

OnnxOperators elementwise_operators() {
  using N = OnnxNode&;
  return {
      {"Abs", call_of(Fn::abs)},
      {"Add", call_of(Fn::add)},
      {"And", call_of(Fn::logical_and)},
      {"BitShift", import_bit_shift},
      {"BitwiseAnd", call_of(Fn::bit_and)},
      {"BitwiseNot", import_bitwise_not},
      {"BitwiseOr", call_of(Fn::bit_or)},
      {"BitwiseXor", call_of(Fn::bit_xor)},
      {"Cast", [](N n) { return import_cast(n, onnx_dtype(n.required<int64_t>("to"))); }},
      {"CastLike", [](N n) { return import_cast(n, n.input(1).dtype()); }},
      {"Ceil", call_of(Fn::ceil)},
      {"Celu", import_celu},
      {"Clip", import_clip},
      {"Cos", call_of(Fn::cos)},
      {"Div", call_of(Fn::div)},
      {"Dropout", import_dropout},
      {"Elu", [](N n) { return elu(n.input(0), n.real("alpha", 1)); }},
      {"Equal", call_of(Fn::equal)},
      {"Erf", call_of(Fn::erf)},
      {"Exp", call_of(Fn::exp)},
      {"Expm1", call_of(Fn::expm1)},
      {"Floor", call_of(Fn::floor)},
      {"Gelu", import_gelu},
      {"Greater", [](N n) { return greater(n.input(0), n.input(1)); }},
      {"GreaterOrEqual", [](N n) { return greater_equal(n.input(0), n.input(1)); }},
      {"HardSigmoid",
       [](N n) { return hard_sigmoid(n.input(0), n.real("alpha", 0.2), n.real("beta", 0.5)); }},
      {"HardSwish", [](N n) { return n.input(0) * hard_sigmoid(n.input(0), 1.0 / 6, 0.5); }},
      {"IsInf", import_is_inf},
      {"IsNaN", call_of(Fn::is_nan)},
      {"LeakyRelu", [](N n) { return leaky_relu(n.input(0), n.real("alpha", 0.01)); }},
      {"Less", call_of(Fn::less)},
      {"LessOrEqual", call_of(Fn::less_equal)},
      {"Log", call_of(Fn::log)},
      {"Log1p", call_of(Fn::log1p)},
      {"Max", [](N n) { return combine_all(Fn::maximum, n.inputs()); }},
      {"Mean", [](N n) { return combine_all(Fn::add, n.inputs()) / n.inputs().size(); }},
      {"Min", [](N n) { return combine_all(Fn::minimum, n.inputs()); }},
      {"Mish", [](N n) { return n.input(0) * tanh(softplus(n.input(0))); }},
      {"Mod", [](N n) { return call_of(n.flag("fmod") ? Fn::fmod : Fn::mod)(n); }},
      {"Mul", call_of(Fn::mul)},
      {"Neg", call_of(Fn::neg)},
      {"Not", call_of(Fn::logical_not)},
      {"Or", call_of(Fn::logical_or)},
      {"Pow", import_pow},
      {"PRelu", import_prelu},
      {"Reciprocal", [](N n) { return 1 / n.input(0); }},
      {"Relu", call_of(Fn::relu)},
      {"Round", call_of(Fn::round)},
      {"Selu", import_selu},
      {"Shrink", import_shrink},
      {"Sigmoid", call_of(Fn::sigmoid)},
      {"Sign", call_of(Fn::sign)},
      {"Sin", call_of(Fn::sin)},
      {"Softplus", [](N n) { return softplus(n.input(0)); }},
      {"Softsign", [](N n) { return n.input(0) / (abs(n.input(0)) + 1); }},
      {"Sqrt", call_of(Fn::sqrt)},
      {"Sub", call_of(Fn::sub)},
      {"Sum", [](N n) { return combine_all(Fn::add, n.inputs()); }},
      {"SwiGLU", [](N n) { return import_swish(n) * n.input(1); }},
      {"Swish", import_swish},
      {"Tanh", call_of(Fn::tanh)},
      {"ThresholdedRelu",
       [](N n) { return where(greater(n.input(0), n.real("alpha", 1)), n.input(0), 0); }},
      {"Where", call_of(Fn::where)},
      {"Xor", call_of(Fn::logical_xor)},
  };
}

}  // namespace ingot
