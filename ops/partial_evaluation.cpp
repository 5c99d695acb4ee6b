#include "ops/partial_evaluation.h"

#include <cmath>

namespace ingot {

double as_double(const Number& number) {
  return std::visit([](auto x) { return static_cast<double>(x); }, number);
}

Number only_number(const Tensor& x) {
  return is_float(x.dtype()) ? Number(x.to_vector<double>().front())
                             : Number(x.to_vector<int64_t>().front());
}

PartialEvaluation::PartialEvaluation(const ScalarProgram& program,
                                     const std::map<Register, Number>& given) {
  std::vector<Register> inputs;
  for (const DType dtype : program.input_types()) inputs.push_back(builder.input(dtype));
  for (Instruction step : program.instructions()) {
    for (Register& argument : step.arguments) argument = copies[argument];
    if (const auto known = given.find(static_cast<Register>(copies.size())); known != given.end())
      copies.push_back(add_number(known->second, step.dtype));
    else
      copies.push_back(step.kind == Instruction::Kind::input ? inputs[step.input] : copy(step));
  }
}

bool PartialEvaluation::is(Register x, double value) const {
  return numbers_.contains(x) && as_double(numbers_.at(x)) == value;
}

Register PartialEvaluation::add_number(const Number& number, DType dtype) {
  const Register x = builder.constant(number, computed_type(dtype));
  numbers_[x] = number;
  return x;
}

Register PartialEvaluation::copy(const Instruction& step) {
  using enum Instruction::Kind;
  if (step.kind == constant) return add_number(step.number, step.dtype);
  if (step.kind == dim) return builder.dim(step.dim, step.dtype);
  if (const auto simpler = step.kind == call ? simplified(step) : std::nullopt) return *simpler;
  const auto add_to = [&](ScalarBuilder& target, std::vector<Register> arguments) {
    if (step.kind != call) return target.cast(arguments[0], step.dtype);
    // Scores in f32 read operands of 16 bits as they are.
    for (Register& x : arguments) {
      if (is_narrow_float(target.dtype(x))) x = target.cast(x, DType::f32);
    }
    return target.call(step.fn, arguments);
  };
  ScalarBuilder alone;
  std::vector<Register> arguments;
  for (const Register x : step.arguments) {
    if (!numbers_.contains(x)) return add_to(builder, step.arguments);
    arguments.push_back(alone.constant(numbers_.at(x), builder.dtype(x)));
  }
  const Tensor result = alone.finish(add_to(alone, arguments)).evaluate({}, {}, {});
  return add_number(only_number(result), step.dtype);
}

std::optional<Register> PartialEvaluation::simplified(const Instruction& call) const {
  const std::vector<Register>& x = call.arguments;
  if (call.fn == Fn::where && (is(x[0], 1) || x[1] == x[2])) return x[1];
  if (call.fn == Fn::where && is(x[0], 0)) return x[2];
  // One value of an operand leaves the other as it is, and one decides the result.
  const auto by_operand = [&](double neutral, double decisive) -> std::optional<Register> {
    for (const int i : {0, 1}) {
      if (is(x[i], neutral)) return x[1 - i];
      if (is(x[i], decisive)) return x[i];
    }
    return std::nullopt;
  };
  switch (call.fn) {
    case Fn::add: return by_operand(0, -HUGE_VAL);
    case Fn::logical_and: return by_operand(1, 0);
    case Fn::logical_or: return by_operand(0, 1);
    default: return std::nullopt;
  }
}

}  // namespace ingot
