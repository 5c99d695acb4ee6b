// Formulas to look for in a graph, such as `0.5 * x * (1 + erf(x / sqrt2))`.
#pragma once

#include <functional>
#include <memory>

#include "passes/expression.h"

namespace ingot::pattern {

class Match;

/// A pattern that stands in a formula twice matches the same thing in both places. Sums match in
/// either order, and products in any order and grouping.
class Pattern {
 public:
  /// That number, as near as the graph's type holds it.
  Pattern(double number);  // NOLINT(*-explicit-*)

  /// Any value.
  static Pattern value();
  /// Any constant scalar.
  static Pattern number();
  static Pattern call(Fn fn, std::vector<Pattern> arguments);
  /// A node that passes the test, and whose first operand matches.
  static Pattern node(std::function<bool(Value)> test, Pattern operand);

  friend Pattern operator*(const Pattern& a, const Pattern& b);
  friend Pattern operator/(const Pattern& a, const Pattern& b);
  /// Either of the two.
  friend Pattern operator|(const Pattern& a, const Pattern& b);

  /// One way in which the node is this formula, if there is any. Its numbers are then fixed.
  std::optional<Match> claim(Value node) const;

 private:
  struct Form;
  friend class Match;
  friend class Matcher;
  explicit Pattern(Form form);

  std::shared_ptr<const Form> form_;
};

inline Pattern operator+(const Pattern& a, const Pattern& b) {
  return Pattern::call(Fn::add, {a, b});
}
inline Pattern operator-(const Pattern& a, const Pattern& b) {
  return Pattern::call(Fn::sub, {a, b});
}
inline Pattern pow(const Pattern& a, const Pattern& b) { return Pattern::call(Fn::pow, {a, b}); }
inline Pattern sqrt(const Pattern& x) { return Pattern::call(Fn::sqrt, {x}); }
inline Pattern erf(const Pattern& x) { return Pattern::call(Fn::erf, {x}); }
inline Pattern is_nan(const Pattern& x) { return Pattern::call(Fn::is_nan, {x}); }
inline Pattern where(const Pattern& condition, const Pattern& a, const Pattern& b) {
  return Pattern::call(Fn::where, {condition, a, b});
}

/// What each part of a formula has matched.
class Match {
 public:
  const Expression& at(const Pattern& part) const { return parts_.at(part.form_.get()); }
  /// Of a `value` or a `node`.
  Value value(const Pattern& part) const { return at(part).value().value(); }
  double number(const Pattern& part) const { return at(part).number().value(); }

 private:
  friend class Matcher;
  friend class Pattern;

  std::map<const Pattern::Form*, Expression> parts_;
  std::vector<Expression> numbers_;
};

}  // namespace ingot::pattern
