#include "passes/roundable_products.h"

#include <unordered_map>

#include "graph/control.h"
#include "ops/cumsum.h"
#include "ops/ops.h"
#include "ops/product.h"
#include "passes/angles.h"

namespace ingot {
namespace {

/// Up to this K, writing the result takes longer than multiplying in f32.
constexpr int64_t longest_short_sum = 8;

/// What a value is made from. A mixture counts as the later of its parts. `projections` are the
/// results of a layer over positions, before its activation.
enum class MadeFrom : uint8_t { constants, booleans, positions, projections, data };

bool needs_all_bits(MadeFrom value) {
  return value == MadeFrom::positions || value == MadeFrom::projections;
}

/// Positions themselves are often clamped or masked, so only after a layer is that an activation.
bool is_activation(Fn fn, MadeFrom argument) {
  static const std::set always{Fn::sin,  Fn::cos,     Fn::tanh, Fn::erf,
                               Fn::relu, Fn::sigmoid, Fn::gelu, Fn::sign};
  static const std::set piecewise{Fn::maximum, Fn::minimum, Fn::where};
  return always.contains(fn) || (argument == MadeFrom::projections && piecewise.contains(fn));
}

/// Every integer that is no constant may be a position.
MadeFrom held_in(DType dtype, MadeFrom parts) {
  if (is_float(dtype) || parts == MadeFrom::constants) return parts;
  return is_integer(dtype) ? MadeFrom::positions : MadeFrom::booleans;
}

MadeFrom result_of(const ScalarProgram& program, std::span<const MadeFrom> inputs) {
  std::vector<MadeFrom> registers;
  for (const Instruction& instruction : program.instructions()) {
    using enum Instruction::Kind;
    MadeFrom parts = instruction.kind == dim ? MadeFrom::positions : MadeFrom::constants;
    if (instruction.kind == input) parts = inputs[instruction.input];
    for (const Register argument : instruction.arguments)
      parts = std::max(parts, registers[argument]);
    if (instruction.kind == call && is_activation(instruction.fn, parts)) parts = MadeFrom::data;
    registers.push_back(held_in(instruction.dtype, parts));
  }
  return registers.back();
}

/// Before its epilogue.
MadeFrom accumulator_of(Value node, std::span<const MadeFrom> operands) {
  if (node.is_constant()) return MadeFrom::constants;
  const bool counts = (node.as<CumSum>() || node.as<Reduce>()) && operands[0] == MadeFrom::booleans;
  if (node.as<Iota>() || counts) return MadeFrom::positions;
  if (const auto* op = node.as<Elementwise>()) return result_of(op->program, operands);
  if (is_gather(node) && operands[0] == MadeFrom::positions) return MadeFrom::positions;
  if (node.as<Concat>() && std::ranges::count(operands, MadeFrom::positions) > 0)
    return MadeFrom::positions;
  const bool keeps_magnitudes = !operands.empty() && !is_gather(node) && !node.as<Lookup>() &&
                                !node.as<MultiGather>() && !node.as<Norm>() &&
                                !node.as<Softmax>() && !node.as<Attention>();
  const MadeFrom parts = keeps_magnitudes ? std::ranges::max(operands) : MadeFrom::data;
  const bool is_layer = node.as<Conv>() || as_product(node);
  return is_layer && parts == MadeFrom::positions ? MadeFrom::projections : parts;
}

MadeFrom result_of(Value node, std::vector<MadeFrom> operands) {
  const auto own_end = operands.end() - node.op().epilogue_operand_count();
  const MadeFrom accumulator = accumulator_of(node, {operands.begin(), own_end});
  const Epilogue* epilogue = node.op().epilogue();
  if (!epilogue || epilogue->empty()) return held_in(node.dtype(), accumulator);
  operands.insert(operands.erase(operands.begin(), own_end), accumulator);
  return result_of(*epilogue, operands);
}

/// Into a loop or out of it. A state that starts as a constant does not stay one.
MadeFrom handed_over(Value node, const std::unordered_map<int, MadeFrom>& made_from) {
  const Value from = node.operand(0);
  const size_t index = node.as<LoopValue>()->index;
  const auto* end = from.as<LoopEnd>();
  const MadeFrom given =
      made_from.at(from.operand(end ? 1 + end->definitions + index : index).id());
  return given == MadeFrom::constants ? MadeFrom::data : given;
}

bool is_short_sum(Value node) {
  return (node.as<Gemm>() || node.as<Addmm>()) &&
         provably_le(node.op().extract_dims(node.operand_types())["K"].size, longest_short_sum);
}

}  // namespace

int factor_count(Value node) {
  if (node.as<Attention>()) return 3;
  return node.as<Gemm>() || node.as<Addmm>() || node.as<Conv>() ? 2 : 0;
}

std::set<int> roundable_products(const Graph& graph) {
  std::unordered_map<int, MadeFrom> made_from;
  const std::set<int> angles = angle_nodes(graph);
  std::set<int> roundable;
  for (const Value node : graph.nodes()) {
    std::vector<MadeFrom> operands;
    for (const Value operand : node.operands()) operands.push_back(made_from.at(operand.id()));
    if (node.as<LoopValue>()) operands = {handed_over(node, made_from)};
    const auto factors = std::span(operands).first(factor_count(node));
    if (!factors.empty() && !is_short_sum(node) && !angles.contains(node.id()) &&
        std::ranges::none_of(factors, needs_all_bits))
      roundable.insert(node.id());
    made_from[node.id()] = result_of(node, std::move(operands));
  }
  return roundable;
}

}  // namespace ingot
