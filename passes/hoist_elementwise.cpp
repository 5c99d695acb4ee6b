#include <ranges>

#include "ops/ops.h"
#include "passes/fusion.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// An operand that broadcasts to `view`, as one that broadcasts alike to the view's own operand.
std::optional<Value> moved_before(Value view, Value operand) {
  const Shape &after = view.shape(), &before = view.operand(0).shape();
  const Shape own = padded_to_rank(operand.shape(), view.rank());
  if (const auto* transpose = view.as<Transpose>())
    return permute(reshape(operand, own), inverse_order(transpose->order));
  const auto is_one = [](const Dim& size) { return size == 1; };
  if (const auto first = std::ranges::find_if_not(own, is_one);
      std::equal(first, own.end(), after.end() - (own.end() - first))) {
    // It fills the last axes, which the reshape may regroup among themselves.
    for (auto tail = before.end();; --tail) {
      if (element_count(Shape(tail, before.end())) == element_count(own))
        return reshape(operand, {tail, before.end()});
      if (tail == before.begin()) break;
    }
  }

  // Or it varies only along leading and trailing axes that the reshape keeps.
  const auto kept_back =
      std::ranges::mismatch(after | std::views::reverse, before | std::views::reverse).in1 -
      after.rbegin();
  if (std::all_of(own.begin(), own.end() - kept_back, is_one))
    return reshape(operand, {own.end() - kept_back, own.end()});
  const auto kept_front = std::ranges::mismatch(after, before).in1 - after.begin();
  const auto back =
      std::min(kept_back, std::min(std::ssize(before), std::ssize(after)) - kept_front);
  if (!std::all_of(own.begin() + kept_front, own.end() - back, is_one)) return std::nullopt;
  Shape moved(before.size(), 1);
  std::copy_n(own.begin(), kept_front, moved.begin());
  std::copy_n(own.end() - back, back, moved.end() - back);
  return reshape(operand, moved);
}

/// Rebuilds `node` in front of the views that lead to its operand `path`.
std::optional<Value> hoist_along(const ScalarProgram& program, std::vector<Value> operands,
                                 Value path) {
  if (!path.has_one_user()) return std::nullopt;
  if (absorbs_elementwise(path)) return path.graph().add(Elementwise{program}, operands);
  if (!path.as<Reshape>() && !path.as<Transpose>()) return std::nullopt;
  for (Value& operand : operands) {
    const std::optional<Value> moved =
        operand == path ? path.operand(0) : moved_before(path, operand);
    if (!moved) return std::nullopt;
    operand = *moved;
  }
  const std::optional<Value> hoisted = hoist_along(program, operands, path.operand(0));
  if (!hoisted) return std::nullopt;
  return path.graph().add(path.op(), {*hoisted});
}

std::optional<Value> hoist(Value node) {
  const auto* op = node.as<Elementwise>();
  if (!op) return std::nullopt;
  std::vector<Value> paths = node.operands();
  std::erase_if(paths, [&](Value operand) {
    return operand.shape() != node.shape() || !operand.has_one_user();
  });
  if (std::ranges::any_of(paths, absorbs_elementwise)) return std::nullopt;
  for (const Value path : paths) {
    if (const std::optional<Value> hoisted = hoist_along(op->program, node.operands(), path))
      return hoisted;
  }
  return std::nullopt;
}

}  // namespace

void hoist_elementwise(Graph& graph) { rewrite(graph, hoist); }

}  // namespace ingot
