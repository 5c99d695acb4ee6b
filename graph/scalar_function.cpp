#include "graph/scalar_function.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "runtime/integer_math.h"

namespace ingot {
namespace {

using R = double;
using I = int64_t;

constexpr R truth(bool holds) { return holds ? 1 : 0; }
constexpr I bit(bool holds) { return holds ? 1 : 0; }

R real_maximum(R a, R b) { return std::isnan(a) || a > b ? a : b; }
R real_minimum(R a, R b) { return std::isnan(a) || a < b ? a : b; }

/// Python's `%`: the result has the divisor's sign, also if it is zero.
R real_mod(R a, R b) {
  const R rest = std::fmod(a, b);
  return std::copysign(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest, b);
}

constexpr ScalarFunction on_floats(Fn fn, std::string_view name, R (*real)(R, R)) {
  return {fn, name, 1, Domain::floats, false, real, nullptr};
}

constexpr ScalarFunction on_numbers(Fn fn, std::string_view name, int arity, R (*real)(R, R),
                                    I (*integer)(I, I)) {
  return {fn, name, arity, Domain::numbers, false, real, integer};
}

constexpr ScalarFunction on_integers(Fn fn, std::string_view name, I (*integer)(I, I)) {
  return {fn, name, 2, Domain::integers, false, nullptr, integer};
}

constexpr ScalarFunction on_booleans(Fn fn, std::string_view name, int arity, I (*integer)(I, I)) {
  return {fn, name, arity, Domain::booleans, true, nullptr, integer};
}

// clang-format off
constexpr std::array function_table{
  on_numbers(Fn::neg, "neg", 1, [](R x, R) { return -x; }, [](I x, I) { return wrapping_sub<I>(0, x); }),
  on_numbers(Fn::abs, "abs", 1, [](R x, R) { return std::abs(x); },
             [](I x, I) { return x < 0 ? wrapping_sub<I>(0, x) : x; }),
  on_numbers(Fn::sign, "sign", 1, [](R x, R) { return std::isnan(x) ? x : truth(x > 0) - truth(x < 0); },
             [](I x, I) { return bit(x > 0) - bit(x < 0); }),
  on_numbers(Fn::relu, "relu", 1, [](R x, R) { return real_maximum(x, 0); },
             [](I x, I) { return std::max<I>(x, 0); }),
  on_floats(Fn::floor, "floor", [](R x, R) { return std::floor(x); }),
  on_floats(Fn::ceil, "ceil", [](R x, R) { return std::ceil(x); }),
  on_floats(Fn::round, "round", [](R x, R) { return std::nearbyint(x); }),
  on_floats(Fn::sqrt, "sqrt", [](R x, R) { return std::sqrt(x); }),
  on_floats(Fn::exp, "exp", [](R x, R) { return std::exp(x); }),
  on_floats(Fn::expm1, "expm1", [](R x, R) { return std::expm1(x); }),
  on_floats(Fn::log, "log", [](R x, R) { return std::log(x); }),
  on_floats(Fn::log1p, "log1p", [](R x, R) { return std::log1p(x); }),
  on_floats(Fn::tanh, "tanh", [](R x, R) { return std::tanh(x); }),
  on_floats(Fn::erf, "erf", [](R x, R) { return std::erf(x); }),
  on_floats(Fn::sigmoid, "sigmoid", [](R x, R) { return 1 / (1 + std::exp(-x)); }),
  on_floats(Fn::gelu, "gelu", [](R x, R) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }),
  on_floats(Fn::sin, "sin", [](R x, R) { return std::sin(x); }),
  on_floats(Fn::cos, "cos", [](R x, R) { return std::cos(x); }),
  ScalarFunction{Fn::is_nan, "is_nan", 1, Domain::floats, true,
                 [](R x, R) { return truth(std::isnan(x)); }, nullptr},
  ScalarFunction{Fn::is_inf, "is_inf", 1, Domain::floats, true,
                 [](R x, R) { return truth(std::isinf(x)); }, nullptr},
  on_booleans(Fn::logical_not, "logical_not", 1, [](I x, I) { return 1 - x; }),
  on_numbers(Fn::add, "add", 2, [](R a, R b) { return a + b; }, wrapping_add<I>),
  on_numbers(Fn::sub, "sub", 2, [](R a, R b) { return a - b; }, wrapping_sub<I>),
  on_numbers(Fn::mul, "mul", 2, [](R a, R b) { return a * b; }, wrapping_mul<I>),
  on_numbers(Fn::div, "div", 2, [](R a, R b) { return a / b; }, integer_div<I>),
  on_numbers(Fn::mod, "mod", 2, real_mod, integer_mod<I>),
  on_numbers(Fn::fmod, "fmod", 2, [](R a, R b) { return std::fmod(a, b); }, integer_fmod<I>),
  on_numbers(Fn::pow, "pow", 2, [](R a, R b) { return std::pow(a, b); }, integer_pow<I>),
  on_numbers(Fn::maximum, "maximum", 2, real_maximum, [](I a, I b) { return std::max(a, b); }),
  on_numbers(Fn::minimum, "minimum", 2, real_minimum, [](I a, I b) { return std::min(a, b); }),
  ScalarFunction{Fn::equal, "equal", 2, Domain::any, true,
                 [](R a, R b) { return truth(a == b); }, [](I a, I b) { return bit(a == b); }},
  ScalarFunction{Fn::less, "less", 2, Domain::numbers, true,
                 [](R a, R b) { return truth(a < b); }, [](I a, I b) { return bit(a < b); }},
  ScalarFunction{Fn::less_equal, "less_equal", 2, Domain::numbers, true,
                 [](R a, R b) { return truth(a <= b); }, [](I a, I b) { return bit(a <= b); }},
  on_booleans(Fn::logical_and, "logical_and", 2, [](I a, I b) { return a & b; }),
  on_booleans(Fn::logical_or, "logical_or", 2, [](I a, I b) { return a | b; }),
  on_booleans(Fn::logical_xor, "logical_xor", 2, [](I a, I b) { return a ^ b; }),
  ScalarFunction{Fn::where, "where", 3, Domain::any, false, nullptr, nullptr},
  on_floats(Fn::atan, "atan", [](R x, R) { return std::atan(x); }),
  on_integers(Fn::bit_and, "bit_and", [](I a, I b) { return a & b; }),
  on_integers(Fn::bit_or, "bit_or", [](I a, I b) { return a | b; }),
  on_integers(Fn::bit_xor, "bit_xor", [](I a, I b) { return a ^ b; }),
  on_integers(Fn::shift_left, "shift_left", shifted_left<I>),
  on_integers(Fn::shift_right, "shift_right", shifted_right<I>),
};
// clang-format on

static_assert(std::ranges::is_sorted(function_table, {}, &ScalarFunction::fn) &&
              function_table.size() == static_cast<size_t>(Fn::shift_right) + 1);

}  // namespace

std::span<const ScalarFunction> scalar_functions() { return function_table; }

const ScalarFunction& describe(Fn fn) { return function_table.at(static_cast<size_t>(fn)); }

}  // namespace ingot
