#include "passes/expression.h"

#include "ops/constants.h"
#include "ops/elementwise.h"

namespace ingot {
namespace {

Register last_step(const Elementwise& op) {
  return static_cast<Register>(op.program.instructions().size()) - 1;
}

}  // namespace

Expression::Expression(Value value) : node_(value) {
  if (const auto* op = value.as<Elementwise>(); op && op->least_shape.empty())
    step_ = last_step(*op);
}

const Instruction* Expression::instruction() const {
  return step_ ? &node_.as<Elementwise>()->program.instructions()[*step_] : nullptr;
}

std::vector<Expression> Expression::arguments(Fn fn) const {
  const Instruction* call = instruction();
  if (!call || call->kind != Instruction::Kind::call || call->fn != fn) return {};
  std::vector<Expression> arguments;
  for (const Register argument : call->arguments) {
    const Expression inner(node_, argument);
    const Instruction& step = *inner.instruction();
    arguments.push_back(
        step.kind == Instruction::Kind::input ? Expression(node_.operand(step.input)) : inner);
  }
  return arguments;
}

std::optional<double> Expression::number() const {
  if (node_.is_constant()) return peek_number(node_);
  const Instruction* step = instruction();
  if (!step || step->kind != Instruction::Kind::constant) return std::nullopt;
  return std::visit([](auto x) { return static_cast<double>(x); }, step->number);
}

void Expression::fix_number() const {
  if (node_.is_constant()) fix_weights_behind(node_);
}

std::optional<Value> Expression::value() const {
  return !step_ || *step_ == last_step(*node_.as<Elementwise>()) ? std::optional(node_)
                                                                 : std::nullopt;
}

}  // namespace ingot
