#include "ops/elementwise.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// A result may outgrow its operands by this many elements. Beyond that, as with a broadcast,
/// computing it on each run costs less than storing and reading it.
constexpr int64_t most_growth = 4096;

std::optional<Value> fold(Value node) {
  if (node.constant() || node.op().reads_sizes() || !is_static(node.shape())) return std::nullopt;
  std::vector<Tensor> operands;
  int64_t operand_elements = 0;
  for (const Value operand : node.operands()) {
    if (!operand.constant()) return std::nullopt;
    operand_elements += operands.emplace_back(*operand.constant()).size();
  }
  if (element_count(node.shape()).value() > operand_elements + most_growth) return std::nullopt;
  // Whole weights are cast, which the reference would do through f64.
  if (const auto* op = node.as<Elementwise>();
      op && op->program.is_cast() && is_float(node.dtype()) && op->least_shape.empty())
    return node.graph().constant(operands.front().cast(node.dtype()));
  return node.graph().constant(node.op().evaluate({operands, {}}).cast(node.dtype()));
}

}  // namespace

void fold_constants(Graph& graph) { rewrite_once(graph, fold); }

}  // namespace ingot
