#include "graph/control.h"
#include "ops/ops.h"
#include "ops/product.h"
#include "passes/layouts.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// Exporters flatten the rows of a product and restore them after it; it takes them as they are.
std::optional<Value> fold_into_rows(Value node, Value product) {
  const std::optional<Layout> layout = general_layout(product);
  if (!layout || a_is_column_major(*layout)) return std::nullopt;
  std::vector<Value> operands = product.operands();
  if (product.rank() != 2 || node.rank() <= 2 || node.size(-1) != product.size(-1) ||
      !product.has_one_user() ||
      std::any_of(operands.begin() + 2, operands.end(),
                  [](Value operand) { return operand.rank() > 1; }))
    return std::nullopt;
  Shape rows = node.shape();
  rows.back() = operands[0].size(-1);
  if (element_count(rows) != element_count(operands[0].shape())) return std::nullopt;
  operands[0] = reshape(operands[0], rows);
  return node.graph().add(product.op(), operands);
}

std::optional<Value> fold_reshape(Value node) {
  const Value x = node.operand(0);
  if (x.as<Reshape>()) return reshape(x.operand(0), node.shape());
  return x.shape() == node.shape() ? std::optional<Value>(x) : fold_into_rows(node, x);
}

std::optional<Value> fold_transpose(Value node, const Axes& order) {
  const Value x = node.operand(0);
  if (const auto* inner = x.as<Transpose>())
    return permute(x.operand(0), axes_at(inner->order, order));
  // Turning matrices does not care how they are grouped, so the reshape can come last and cancel.
  if (x.as<Reshape>() && x.rank() >= 2 && order == last_two_swapped(x.rank()) &&
      x.operand(0).rank() > x.rank() && x.size(-1) == x.operand(0).size(-1) &&
      x.size(-2) == x.operand(0).size(-2) && node.has_one_user() &&
      node.users().front().as<Reshape>())
    return reshape(transpose(x.operand(0)), node.shape());
  // A gather reads through strides for free, and then writes in the order that is wanted.
  if (const auto* op = x.as<Gather>();
      op && x.has_one_user() && x.operand(1).rank() == 1 && !x.operand(0).is_constant()) {
    return gather(permute(x.operand(0), order), x.operand(1), inverse_order(order)[op->axis]);
  }
  return std::ranges::is_sorted(order) ? std::optional<Value>(x) : std::nullopt;
}

std::optional<Value> fold_broadcast(Value node) {
  const Value x = node.operand(0);
  if (x.as<Broadcast>()) return broadcast_to(x.operand(0), node.shape());
  return x.shape() == node.shape() ? std::optional<Value>(x) : std::nullopt;
}

std::optional<Value> fold_gather(Value node, int axis) {
  const Tensor* indices = node.operand(1).constant();
  if (!indices || indices->size() != 1) return std::nullopt;
  return select(node.operand(0), axis, indices->to_vector<int64_t>().front());
}

std::optional<Value> fold_into_elementwise(Value node, const Elementwise& op) {
  std::vector<Value> operands = node.operands();
  for (Value& operand : operands) {
    if (operand.as<Broadcast>()) operand = operand.operand(0);
  }
  if (operands == node.operands()) return std::nullopt;
  return broadcast_to(node.graph().add(Elementwise{op.program}, operands), node.shape());
}

std::optional<Value> fold_slice(Value node, const Slice& op) {
  const Value x = node.operand(0);
  const auto* concat = x.as<Concat>();
  if (!concat || concat->axis != op.axis || op.step != 1) return std::nullopt;
  for (Dim start; const Value part : x.operands()) {
    if (start == op.start && part.shape() == node.shape()) return part;
    start += part.size(op.axis);
  }
  return std::nullopt;
}

/// Replaces a matrix by the one it is the transpose of, if it is.
bool peel_transpose(Value& matrix) {
  const auto* transpose = matrix.as<Transpose>();
  if (!transpose || transpose->order != last_two_swapped(matrix.rank())) return false;
  matrix = matrix.operand(0);
  return true;
}

template <class Product>
std::optional<Value> fold_into_layout(Value node, Product op) {
  std::vector<Value> operands = node.operands();
  const bool a_turned = peel_transpose(operands[0]), b_turned = peel_transpose(operands[1]);
  if (!a_turned && !b_turned) return std::nullopt;
  op.layout = make_layout(a_is_column_major(op.layout) != a_turned,
                          b_is_column_major(op.layout) != b_turned);
  return node.graph().add(op, operands);
}

/// A loop's body reads constants directly.
std::optional<Value> fold_loop_value(Value node, size_t index) {
  const auto* start = node.operand(0).as<LoopStart>();
  if (!start || index < start->carried || !node.operand(0).operand(index).is_constant())
    return std::nullopt;
  return node.operand(0).operand(index);
}

std::optional<Value> fold_view(Value node) {
  if (const auto* op = node.as<LoopValue>()) return fold_loop_value(node, op->index);
  if (node.as<Reshape>()) return fold_reshape(node);
  if (node.as<Broadcast>()) return fold_broadcast(node);
  if (const auto* op = node.as<Transpose>()) return fold_transpose(node, op->order);
  if (const auto* op = node.as<Slice>()) return fold_slice(node, *op);
  if (const auto* op = node.as<Gather>()) return fold_gather(node, op->axis);
  if (const auto* op = node.as<Elementwise>()) return fold_into_elementwise(node, *op);
  if (const auto* op = node.as<Gemm>()) return fold_into_layout(node, *op);
  if (const auto* op = node.as<Addmm>()) return fold_into_layout(node, *op);
  return std::nullopt;
}

}  // namespace

void fold_views(Graph& graph) { rewrite(graph, fold_view); }

}  // namespace ingot
