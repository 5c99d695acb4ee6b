#include "passes/angles.h"

#include <ranges>

#include "ops/cumsum.h"
#include "ops/ops.h"
#include "ops/product.h"

namespace ingot {
namespace {

/// Which inputs of a program serve only as angles, given whether its result does.
std::vector<bool> angle_inputs(const ScalarProgram& program, bool gives_angle) {
  static const std::set linear{Fn::neg, Fn::add, Fn::sub, Fn::mul, Fn::div, Fn::mod, Fn::fmod};
  const std::vector<Instruction>& steps = program.instructions();
  std::vector<bool> is_angle(steps.size(), true), inputs(program.input_count(), true);
  is_angle.back() = gives_angle;
  for (size_t i = steps.size(); i-- > 0;) {
    const Instruction& step = steps[i];
    const bool is_call = step.kind == Instruction::Kind::call;
    const bool takes_angles = (is_call && (step.fn == Fn::sin || step.fn == Fn::cos)) ||
                              (is_angle[i] && (!is_call || linear.contains(step.fn)));
    if (takes_angles) continue;
    for (const Register argument : step.arguments) is_angle[argument] = false;
    if (step.kind == Instruction::Kind::input) inputs[step.input] = false;
  }
  return inputs;
}

bool is_linear(Value node) {
  return is_view(node) || is_gather(node) || node.as<Concat>() || node.as<Padding>() ||
         node.as<CumSum>() || as_product(node);
}

}  // namespace

std::set<int> angle_nodes(const Graph& graph) {
  std::set<int> angles, has_other_uses;
  const std::vector<Value> nodes = graph.nodes();
  for (const Value node : std::views::reverse(nodes)) {
    const std::vector<Value> operands = node.operands();
    bool is_angle = !node.is_output() && !has_other_uses.contains(node.id());
    std::vector<bool> uses;  // Of the last operands: whether as angles.
    if (const auto* op = node.as<Elementwise>()) {
      uses = angle_inputs(op->program, is_angle);
    } else if (const Epilogue* epilogue = node.op().epilogue(); epilogue && !epilogue->empty()) {
      uses = angle_inputs(*epilogue, is_angle);
      is_angle = uses.front();
      uses.erase(uses.begin());
    }
    uses.insert(uses.begin(), operands.size() - uses.size(), is_angle && is_linear(node));
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!uses[i]) has_other_uses.insert(operands[i].id());
    }
    if (is_angle) angles.insert(node.id());
  }
  return angles;
}

}  // namespace ingot
