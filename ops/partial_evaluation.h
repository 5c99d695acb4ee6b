#pragma once

#include <map>
#include <optional>

#include "graph/scalar_program.h"

namespace ingot {

double as_double(const Number& number);
/// Of a tensor that has one element.
Number only_number(const Tensor& x);

/// A copy of a program, with what follows from the values that are given for some of its registers.
/// It takes `x + -infinity` to be -infinity.
class PartialEvaluation {
 public:
  PartialEvaluation(const ScalarProgram& program, const std::map<Register, Number>& given);

  /// Whether a register of the copy is this number.
  bool is(Register x, double value) const;
  ScalarProgram result() const { return builder.finish(copies.back()); }

  ScalarBuilder builder;
  std::vector<Register> copies;  ///< Of each register of the program.

 private:
  Register add_number(const Number& number, DType dtype);
  Register copy(const Instruction& step);
  std::optional<Register> simplified(const Instruction& call) const;

  std::map<Register, Number> numbers_;
};

}  // namespace ingot
