// The functions that scalar programs are made of.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

namespace ingot {

/// A float is a `double`; an integer or a boolean is an `int64_t`.
using Number = std::variant<double, int64_t>;

enum class Fn : uint8_t {
  neg,
  abs,
  sign,
  relu,
  floor,
  ceil,
  round,
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  tanh,
  erf,
  sigmoid,
  gelu,
  sin,
  cos,
  is_nan,
  is_inf,
  logical_not,
  add,
  sub,
  mul,
  div,
  mod,
  fmod,
  pow,
  maximum,
  minimum,
  equal,
  less,
  less_equal,
  logical_and,
  logical_or,
  logical_xor,
  where,
  atan,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
};

/// Which element types a function takes. All its operands have one type, bar a condition.
enum class Domain : uint8_t { floats, integers, numbers, booleans, any };

struct ScalarFunction {
  Fn fn;
  std::string_view name;  ///< In dumps, in YAML graphs, and in every backend's kernel library.
  int arity;
  Domain domain;
  bool gives_bool;
  /// The reference, on floats and on integers or booleans. `where` has neither.
  double (*real)(double, double);
  int64_t (*integer)(int64_t, int64_t);
};

std::span<const ScalarFunction> scalar_functions();
const ScalarFunction& describe(Fn fn);

}  // namespace ingot
