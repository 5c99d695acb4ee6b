#include "plan/tasks/quantized.h"

#include "ops/coded_gemm.h"
#include "ops/integer_product.h"

namespace ingot {

std::optional<IntegerProductTask> IntegerProductTask::from(const PlacedNode& placed) {
  const auto& [node, operands, result, forms] = placed;
  const auto* op = node.as<IntegerProduct>();
  if (!op) return std::nullopt;
  const AxisGroups rows = as_matrix(result.rank());
  const Strided &a = operands[0], &weights = operands[1];
  const int64_t outputs = weights.shape.front().value();
  const auto window =
      op->window ? std::optional(make_sliding(*op->window, a, result)) : std::nullopt;
  return IntegerProductTask{placed.size(rows.rows),
                            op->groups,
                            outputs / op->groups,
                            element_count(weights.shape).value() / outputs,
                            window,
                            window ? window->input : a.access(rows),
                            weights.access({{}, {0}, axis_range(1, weights.rank())}),
                            operands[2].broadcast_to(result.shape).access(rows),
                            placed.sink(rows)};
}

Cost IntegerProductTask::cost() const {
  return {m * groups * n * (2 * k + call_count(sink.epilogue)),
          distinct_bytes(inputs()) + distinct_bytes(sink)};
}

std::optional<CodedProductTask> CodedProductTask::from(const PlacedNode& placed) {
  const auto& [node, operands, result, forms] = placed;
  const auto* op = node.as<CodedGemm>();
  if (!op) return std::nullopt;
  const AxisGroups rows = as_matrix(result.rank()), matrix = as_matrix(2);
  const bool has_zeros = operands.size() - node.op().epilogue_operand_count() == 4;
  return CodedProductTask{placed.size(rows.rows),
                          operands[1].shape[0].value(),
                          operands[1].shape[1].value(),
                          op->encoding,
                          operands[0].access(rows),
                          operands[1].access(matrix),
                          operands[2].access(matrix),
                          has_zeros ? std::optional(operands[3].access(matrix)) : std::nullopt,
                          placed.sink(rows)};
}

std::vector<Access> CodedProductTask::inputs() const {
  if (zeros) return {a, codes, scales, *zeros};
  return {a, codes, scales};
}

Cost CodedProductTask::cost() const {
  const int64_t saved_by_packing = encoding.bits == 4 ? n * k / 2 : 0;
  return {m * n * (2 * k + call_count(sink.epilogue)),
          distinct_bytes(inputs()) - saved_by_packing + distinct_bytes(sink)};
}

}  // namespace ingot
