#include "ops/ops.h"
#include "passes/converter.h"
#include "passes/fusion.h"
#include "passes/passes.h"
#include "passes/rewrite.h"
#include "passes/roundable_products.h"

namespace ingot {
namespace {

void widen_arithmetic(Graph& graph, DType narrow) {
  Converter converter;
  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    const auto* elementwise = node.as<Elementwise>();
    if (!elementwise && !node.op().epilogue() && !node.as<ArgReduce>()) return std::nullopt;
    std::vector<Value> operands = node.operands();
    for (Value& operand : operands) {
      if (operand.dtype() == narrow) operand = converter.convert(operand, DType::f32);
    }
    if (operands == node.operands() && node.dtype() != narrow) return std::nullopt;
    Op op = node.op();
    if (elementwise)
      op = Elementwise{with_f32_for(narrow, elementwise->program), elementwise->least_shape};
    if (const auto* attention = node.as<Attention>())
      op = Attention{with_f32_for(narrow, attention->scores), attention->zeroes_nan,
                     attention->epilogue};
    if (op.epilogue()) op = op.with_epilogue(with_f32_for(narrow, *op.epilogue()));
    graph.set_origins(node.origins());
    return converter.cast_back(graph.add(op, operands), node.dtype());
  });
}

void narrow_products(Graph& graph, DType narrow) {
  const std::set<int> roundable = roundable_products(graph);
  Converter converter;
  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    if (!roundable.contains(node.id()) || node.operand(0).dtype() == narrow) return std::nullopt;
    std::vector<Value> operands = node.operands();
    for (int i = 0; i < factor_count(node); ++i)
      operands[i] = converter.convert(operands[i], narrow);
    const Op& op = node.op();
    graph.set_origins(node.origins());
    return graph.add(
        op.epilogue()->empty() ? op.with_epilogue(ScalarProgram::identity(node.dtype())) : op,
        operands);
  });
}

}  // namespace

void set_precision(Graph& graph, DType precision) {
  for (const DType narrow : {DType::f16, DType::bf16}) {
    if (narrow != precision) widen_arithmetic(graph, narrow);
  }
  if (is_narrow_float(precision)) narrow_products(graph, precision);
}

}  // namespace ingot
