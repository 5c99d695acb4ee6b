// The public builders of elementwise ops.
#pragma once

#include <type_traits>

#include "graph/graph.h"
#include "graph/scalar_function.h"

namespace ingot {

/// An argument of an elementwise function: a value, or a number or size that takes the type of
/// the values beside it.
struct Argument {
  // NOLINTBEGIN(*-explicit-*)
  Argument(Value value) : held(value) {}
  Argument(const Dim& dim) : held(dim) {}
  Argument(double number) : held(Number(number)) {}
  template <std::integral T>
  Argument(T number) : held(Number(static_cast<int64_t>(number))) {}
  // NOLINTEND(*-explicit-*)

  std::variant<Value, Number, Dim> held;
};

/// At least one argument must be a value. Values are never promoted: they have one type.
Value elementwise(Fn fn, const std::vector<Argument>& arguments);

/// See `Tensor::cast`.
Value cast(Value x, DType dtype);

/// A scalar that holds a size of the current run.
Value size_value(Graph& graph, const Dim& size, DType dtype = DType::i64);

inline Value operator-(Value x) { return elementwise(Fn::neg, {x}); }
inline Value abs(Value x) { return elementwise(Fn::abs, {x}); }
inline Value sign(Value x) { return elementwise(Fn::sign, {x}); }
inline Value relu(Value x) { return elementwise(Fn::relu, {x}); }
inline Value floor(Value x) { return elementwise(Fn::floor, {x}); }
inline Value ceil(Value x) { return elementwise(Fn::ceil, {x}); }
/// Ties go to even.
inline Value round(Value x) { return elementwise(Fn::round, {x}); }
inline Value sqrt(Value x) { return elementwise(Fn::sqrt, {x}); }
inline Value exp(Value x) { return elementwise(Fn::exp, {x}); }
inline Value expm1(Value x) { return elementwise(Fn::expm1, {x}); }
inline Value log(Value x) { return elementwise(Fn::log, {x}); }
inline Value log1p(Value x) { return elementwise(Fn::log1p, {x}); }
inline Value tanh(Value x) { return elementwise(Fn::tanh, {x}); }
inline Value erf(Value x) { return elementwise(Fn::erf, {x}); }
inline Value sigmoid(Value x) { return elementwise(Fn::sigmoid, {x}); }
/// The exact form, with erf.
inline Value gelu(Value x) { return elementwise(Fn::gelu, {x}); }
inline Value sin(Value x) { return elementwise(Fn::sin, {x}); }
inline Value cos(Value x) { return elementwise(Fn::cos, {x}); }
inline Value atan(Value x) { return elementwise(Fn::atan, {x}); }
inline Value is_nan(Value x) { return elementwise(Fn::is_nan, {x}); }
inline Value is_inf(Value x) { return elementwise(Fn::is_inf, {x}); }
inline Value logical_not(Value x) { return elementwise(Fn::logical_not, {x}); }

template <class A, class B>
concept EitherIsValue = std::is_same_v<A, Value> || std::is_same_v<B, Value>;

// clang-format off
template <class A, class B> requires EitherIsValue<A, B>
Value operator+(const A& a, const B& b) { return elementwise(Fn::add, {a, b}); }
template <class A, class B> requires EitherIsValue<A, B>
Value operator-(const A& a, const B& b) { return elementwise(Fn::sub, {a, b}); }
template <class A, class B> requires EitherIsValue<A, B>
Value operator*(const A& a, const B& b) { return elementwise(Fn::mul, {a, b}); }
/// Integers round toward zero, and give 0 for a divisor of 0.
template <class A, class B> requires EitherIsValue<A, B>
Value operator/(const A& a, const B& b) { return elementwise(Fn::div, {a, b}); }
// clang-format on

/// The remainder with the sign of `b`.
inline Value mod(const Argument& a, const Argument& b) { return elementwise(Fn::mod, {a, b}); }
/// The remainder with the sign of `a`.
inline Value fmod(const Argument& a, const Argument& b) { return elementwise(Fn::fmod, {a, b}); }
Value pow(const Argument& base, const Argument& exponent);
/// NaN if either is NaN.
inline Value maximum(const Argument& a, const Argument& b) {
  return elementwise(Fn::maximum, {a, b});
}
inline Value minimum(const Argument& a, const Argument& b) {
  return elementwise(Fn::minimum, {a, b});
}
inline Value equal(const Argument& a, const Argument& b) { return elementwise(Fn::equal, {a, b}); }
inline Value less(const Argument& a, const Argument& b) { return elementwise(Fn::less, {a, b}); }
inline Value less_equal(const Argument& a, const Argument& b) {
  return elementwise(Fn::less_equal, {a, b});
}
inline Value greater(const Argument& a, const Argument& b) { return less(b, a); }
inline Value greater_equal(const Argument& a, const Argument& b) { return less_equal(b, a); }
inline Value logical_and(Value a, Value b) { return elementwise(Fn::logical_and, {a, b}); }
inline Value logical_or(Value a, Value b) { return elementwise(Fn::logical_or, {a, b}); }
inline Value logical_xor(Value a, Value b) { return elementwise(Fn::logical_xor, {a, b}); }
inline Value bit_and(const Argument& a, const Argument& b) {
  return elementwise(Fn::bit_and, {a, b});
}
inline Value bit_or(const Argument& a, const Argument& b) {
  return elementwise(Fn::bit_or, {a, b});
}
inline Value bit_xor(const Argument& a, const Argument& b) {
  return elementwise(Fn::bit_xor, {a, b});
}
inline Value shift_left(const Argument& a, const Argument& b) {
  return elementwise(Fn::shift_left, {a, b});
}
inline Value shift_right(const Argument& a, const Argument& b) {
  return elementwise(Fn::shift_right, {a, b});
}

/// With numbers on both sides, the result is f32 if either is a float, else i64.
inline Value where(Value condition, const Argument& a, const Argument& b) {
  return elementwise(Fn::where, {condition, a, b});
}

inline Value clamp(Value x, const Argument& low, const Argument& high) {
  return minimum(maximum(x, low), high);
}
inline Value silu(Value x) { return x * sigmoid(x); }
inline Value leaky_relu(Value x, double slope = 0.01) { return where(less(x, 0), x * slope, x); }
inline Value elu(Value x, double alpha = 1) { return where(less(x, 0), expm1(x) * alpha, x); }
/// In a form that does not overflow.
inline Value softplus(Value x) { return relu(x) + log1p(exp(-abs(x))); }

}  // namespace ingot
