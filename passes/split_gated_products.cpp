#include "ops/ops.h"
#include "ops/product.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// Whether the node is one half of the columns of its operand, and only elementwise ops read it.
bool is_elementwise_half(Value node) {
  const auto* op = node.as<Slice>();
  return op && op->axis == node.rank() - 1 && op->step == 1 &&
         2 * op->count == node.operand(0).size(-1) && (op->start == 0 || op->start == op->count) &&
         !node.is_output() && std::ranges::all_of(node.users(), [](Value user) {
           return user.as<Elementwise>() != nullptr;
         });
}

std::optional<Value> as_own_product(Value node) {
  if (!node.as<Slice>()) return std::nullopt;
  const Value whole = node.operand(0);
  const std::optional<Layout> layout = general_layout(whole);
  if (!layout || !whole.operand(1).is_constant() || whole.is_output() || whole.users().size() > 2 ||
      !std::ranges::all_of(whole.users(), is_elementwise_half))
    return std::nullopt;

  std::vector<Value> operands = whole.operands();
  for (size_t i = 1; i < operands.size(); ++i) {
    const int axis = operands[i].rank() - (i == 1 && b_is_column_major(*layout) ? 2 : 1);
    if (axis < 0 || operands[i].size(axis) == 1) continue;
    operands[i] =
        node.graph().add(Slice{axis, node.as<Slice>()->start, node.size(-1)}, {operands[i]});
  }
  node.graph().set_origins(whole.origins());
  return node.graph().add(whole.op(), operands);
}

}  // namespace

void split_gated_products(Graph& graph) { rewrite_once(graph, as_own_product); }

}  // namespace ingot
