// The circular and hyperbolic functions that have no kernel, in forms that neither cancel nor
// overflow before their results do.
#include <numbers>

#include "frontends/onnx/operators.h"
#include "ops/elementwise.h"

namespace ingot {
namespace {

OnnxOperator widely(Value (*formula)(Value)) {
  return
      [=](OnnxNode& node) { return cast(formula(widened(node.input(0))), node.input(0).dtype()); };
}

Value half_exp(Value x) {
  const Value root = exp(x / 2);
  return root / 2 * root;
}

Value hyperbolic_cosine(Value x) { return half_exp(x) + half_exp(-x); }
Value hyperbolic_sine(Value x) {
  return where(less(abs(x), 1), (expm1(x) - expm1(-x)) / 2, half_exp(x) - half_exp(-x));
}

/// From here on 1 is lost beside a square, in f64 too.
constexpr double large = 1e9;

Value area_sine(Value x) {
  const Value size = abs(x);
  return sign(x) * where(less(size, large), log1p(size + size * size / (1 + sqrt(1 + size * size))),
                         log(size) + std::numbers::ln2);
}

Value area_cosine(Value x) {
  const Value above = x - 1;
  return where(less(x, large), log1p(above + sqrt(above) * sqrt(x + 1)),
               log(x) + std::numbers::ln2);
}

}  // namespace

OnnxOperators trigonometric_operators() {
  return {
      {"Acos", widely([](Value x) { return atan(sqrt((1 - x) / (1 + x))) * 2; })},
      {"Acosh", widely(area_cosine)},
      {"Asin", widely([](Value x) { return atan(x / sqrt((1 - x) * (1 + x))); })},
      {"Asinh", widely(area_sine)},
      {"Atan", widely([](Value x) { return atan(x); })},
      {"Atanh", widely([](Value x) { return (log1p(x) - log1p(-x)) / 2; })},
      {"Cosh", widely(hyperbolic_cosine)},
      {"Sinh", widely(hyperbolic_sine)},
      {"Tan", widely([](Value x) { return sin(x) / cos(x); })},
  };
}

}  // namespace ingot
