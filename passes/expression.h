// Reading elementwise ops as formulas, wherever their programs begin and end.
#pragma once

#include <optional>
#include <vector>

#include "graph/op.h"

namespace ingot {

/// A value, or a step within the program of an elementwise op.
class Expression {
 public:
  Expression(Value value);  // NOLINT(*-explicit-*)

  /// Empty unless the expression is a call of `fn`.
  std::vector<Expression> arguments(Fn fn) const;
  /// Of a constant scalar. Whoever lets code depend on it calls `fix_number`.
  std::optional<double> number() const;
  void fix_number() const;
  /// Nothing if the expression lies within a program.
  std::optional<Value> value() const;

  bool operator==(const Expression&) const = default;

 private:
  Expression(Value node, Register step) : node_(node), step_(step) {}
  const Instruction* instruction() const;

  Value node_;
  std::optional<Register> step_;
};

}  // namespace ingot
