#include "compiler/lowest_precision.h"

#include "ops/ops.h"
#include "passes/pipeline.h"
#include "passes/roundable_products.h"

namespace ingot {
namespace {

static_assert(exact < DType::f32 && DType::f32 < DType::f16 && DType::f16 < DType::bf16,
              "the larger of two precisions is the coarser");

Precision rounding_to(DType dtype) { return is_narrow_float(dtype) ? dtype : DType::f32; }

/// `before` is that of the program's inputs.
Precision after_program(const ScalarProgram& program, Precision before,
                        const Arithmetic& arithmetic) {
  for (const Instruction& instruction : program.instructions()) {
    using enum Instruction::Kind;
    const bool is_narrow = is_narrow_float(instruction.dtype);
    // A precision of another type does away with such a cast.
    const bool is_kept = arithmetic.precision.value_or(instruction.dtype) == instruction.dtype;
    const bool rounds = instruction.kind == call   ? instruction.fn != Fn::where
                        : instruction.kind == cast ? is_narrow && (before != exact || !is_kept)
                                                   : is_narrow && instruction.kind != input;
    if (rounds) before = std::max(before, rounding_to(instruction.dtype));
  }
  return before;
}

bool only_moves(Value node) {
  return node.is_constant() || is_view(node) || node.as<Concat>() || node.as<Padding>() ||
         is_gather(node) || node.as<MultiGather>();
}

}  // namespace

std::unordered_map<int, Precision> lowest_precisions(const Graph& graph,
                                                     const Arithmetic& arithmetic) {
  const std::set<int> in_tf32 = arithmetic.uses_tf32 ? roundable_products(graph) : std::set<int>();
  std::unordered_map<int, Precision> lowest;
  for (const auto& [name, input] : graph.inputs()) lowest[input.id()] = exact;
  for (const Value node : graph.nodes()) {
    if (lowest.contains(node.id())) continue;
    Precision own = exact;
    for (const Value operand : node.operands()) own = std::max(own, lowest.at(operand.id()));
    if (const auto* op = node.as<Elementwise>())
      own = after_program(op->program, own, arithmetic);
    else if (!only_moves(node))
      own = std::max(own, rounding_to(node.dtype()));
    if (factor_count(node) > 0) own = std::max(own, rounding_to(node.operand(0).dtype()));
    // Tensor cores keep 10 bits of a TF32 operand, and about 14 of a sum of 8-bit floats.
    if (in_tf32.contains(node.id()) ||
        (factor_count(node) > 0 && node.operand(0).dtype() == DType::f8))
      own = std::max<Precision>(own, DType::f16);
    lowest[node.id()] = own;
  }
  return lowest;
}

std::map<std::string, Precision> output_precisions(const Graph& model,
                                                   const Arithmetic& arithmetic) {
  std::map<std::string, Precision> outputs;
  const auto lowest = lowest_precisions(model, {arithmetic.precision});
  for (const auto& [name, value] : model.outputs()) outputs[name] = lowest.at(value.id());
  if (!arithmetic.uses_tf32 && !is_narrow_float(arithmetic.precision.value_or(DType::f32)) &&
      model.states().empty())
    return outputs;

  // Only the passes know which products are rounded.
  Graph compiled = model;
  optimize(compiled, arithmetic.precision);
  const auto compiled_lowest = lowest_precisions(compiled, arithmetic);
  for (const auto& [name, value] : compiled.outputs()) {
    if (outputs[name] != exact)
      outputs[name] = std::max(outputs[name], compiled_lowest.at(value.id()));
  }
  return outputs;
}

}  // namespace ingot
