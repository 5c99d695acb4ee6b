#include "frontends/onnx/size_arithmetic.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "graph/dim_shorten.h"

namespace ingot {
namespace {

/// Repeated squaring would otherwise make formulas of exponential length.
constexpr size_t max_formula_length = 1000;

Dim is_less(const Dim& a, const Dim& b) {
  if (provably_le(b, a)) return 0;
  return provably_lt(a, b) ? 1 : min(max(b - a, 0), 1);
}

Dim is_equal(const Dim& a, const Dim& b) { return 1 - is_less(a, b) - is_less(b, a); }

/// Rounds toward zero.
std::optional<Dim> truncated_div(const Dim& a, const Dim& b) {
  if (b == 0) return std::nullopt;
  if (provably_le(0, b)) return floor_div(max(a, 0), b) - floor_div(max(-a, 0), b);
  return provably_le(b, 0) ? truncated_div(-a, -b) : std::nullopt;
}

std::optional<Dim> call(Fn fn, const Shape& arguments) {
  const Dim &a = arguments.front(), &b = arguments.back();
  switch (fn) {
    case Fn::neg: return -a;
    case Fn::abs: return max(a, -a);
    case Fn::sign: return is_less(0, a) - is_less(a, 0);
    case Fn::relu: return max(a, 0);
    case Fn::add: return shortened(a + b);
    case Fn::sub: return shortened(a - b);
    case Fn::mul: return a * b;
    case Fn::div: return truncated_div(a, b);
    case Fn::mod: return a - floor_div(a, b) * b;
    case Fn::fmod: {
      const std::optional<Dim> quotient = truncated_div(a, b);
      return quotient ? std::optional(a - *quotient * b) : std::nullopt;
    }
    case Fn::maximum:
    case Fn::logical_or: return max(a, b);
    case Fn::minimum:
    case Fn::logical_and: return min(a, b);
    case Fn::equal: return is_equal(a, b);
    case Fn::less: return is_less(a, b);
    case Fn::less_equal: return 1 - is_less(b, a);
    case Fn::logical_not: return 1 - a;
    case Fn::logical_xor: return 1 - is_equal(a, b);
    case Fn::where: return a * arguments[1] + (1 - a) * b;
    default: return std::nullopt;
  }
}

bool is_modest(const Dim& dim) { return to_string(dim).size() <= max_formula_length; }

std::optional<Fraction> call_on_fractions(Fn fn, const Fractions& arguments) {
  const Fraction &a = arguments.front(), &b = arguments.back();
  if (fn == Fn::floor) return Fraction{a.floor()};
  if (fn == Fn::ceil) return Fraction{a.ceil()};
  const bool is_inexact = a.is_inexact || b.is_inexact;
  const bool shifts =
      (fn == Fn::add || fn == Fn::sub) && (a.denominator == 1 || b.denominator == 1);
  if (is_inexact && !shifts && fn != Fn::neg) return std::nullopt;
  // The two numerators over one denominator.
  const Dim left = a.numerator * b.denominator, right = b.numerator * a.denominator;
  const Dim common = a.denominator * b.denominator;
  switch (fn) {
    case Fn::neg: return Fraction{-a.numerator, a.denominator, is_inexact};
    case Fn::mul: return Fraction{a.numerator * b.numerator, common};
    case Fn::div: {
      if (right == 0 || !provably_le(0, right)) return std::nullopt;
      const bool halves = right.is_static() && std::has_single_bit<uint64_t>(right.value());
      return Fraction{left, right, !halves};
    }
    case Fn::add:
    case Fn::sub:
    case Fn::maximum:
    case Fn::minimum: return Fraction{call(fn, {left, right}).value_or(0), common, is_inexact};
    default: return std::nullopt;
  }
}

std::optional<Fraction> whole(const std::optional<Dim>& integer) {
  return integer ? std::optional(Fraction{*integer}) : std::nullopt;
}

std::optional<Fraction> execute(const Instruction& instruction, const Fractions& inputs,
                                const Fractions& registers) {
  if (computed_type(instruction.dtype) != instruction.dtype) return std::nullopt;
  Fractions arguments;
  Shape numerators;
  for (const Register argument : instruction.arguments)
    numerators.push_back(arguments.emplace_back(registers[argument]).numerator);
  switch (instruction.kind) {
    case Instruction::Kind::input: return inputs[instruction.input];
    case Instruction::Kind::constant:
      if (is_float(instruction.dtype)) return Fraction::of(std::get<double>(instruction.number));
      return Fraction{std::get<int64_t>(instruction.number)};
    case Instruction::Kind::dim: return Fraction{instruction.dim};
    case Instruction::Kind::cast:
      if (is_float(instruction.dtype)) return arguments[0];
      if (instruction.dtype == DType::boolean)
        return whole(call_on_sizes(Fn::logical_xor, {numerators[0], 0}));
      if (arguments[0].denominator == 1) return arguments[0];
      return whole(call_on_sizes(Fn::div, {numerators[0], arguments[0].denominator}));
    case Instruction::Kind::call: break;
  }
  if (is_float(instruction.dtype)) return call_on_fractions(instruction.fn, arguments);
  const auto is_whole = [](const Fraction& x) { return x.denominator == 1; };
  if (!std::ranges::all_of(arguments, is_whole)) return std::nullopt;
  return whole(call_on_sizes(instruction.fn, numerators));
}

}  // namespace

std::optional<Fraction> Fraction::of(double x) {
  constexpr int64_t finest = 256, largest = 1 << 24;
  if (!(std::abs(x) <= largest) || std::trunc(x * finest) != x * finest) return std::nullopt;
  const int64_t parts = std::llround(x * finest), common = std::gcd(parts, finest);
  return Fraction{parts / common, finest / common};
}

std::optional<Dim> call_on_sizes(Fn fn, const Shape& arguments) {
  try {
    std::optional<Dim> result = call(fn, arguments);
    return result && is_modest(*result) ? result : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // An overflow or a division by zero is left to the run.
  }
}

std::optional<Fraction> evaluate_on_sizes(const ScalarProgram& program, const Fractions& inputs) {
  Fractions registers;
  try {
    for (const Instruction& instruction : program.instructions()) {
      const std::optional<Fraction> result = execute(instruction, inputs, registers);
      if (!result || !is_modest(result->numerator) || !is_modest(result->denominator))
        return std::nullopt;
      registers.push_back(*result);
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return registers.back();
}

std::optional<Dim> reduce_sizes(Reduce::Kind kind, const Shape& elements) {
  using enum Reduce::Kind;
  static const std::map<Reduce::Kind, Fn> functions{
      {sum, Fn::add}, {prod, Fn::mul}, {max, Fn::maximum}, {min, Fn::minimum}};
  if (elements.empty() || !functions.contains(kind)) return std::nullopt;
  std::optional<Dim> result = elements.front();
  for (size_t i = 1; result && i < elements.size(); ++i)
    result = call_on_sizes(functions.at(kind), {*result, elements[i]});
  return result;
}

}  // namespace ingot
