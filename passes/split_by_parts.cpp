#include <algorithm>

#include "ops/ops.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// What the part is a slice of, perhaps behind one elementwise op.
std::optional<Value> sliced_source(Value part) {
  if (part.as<Elementwise>() && part.operands().size() == 1 && part.has_one_user())
    part = part.operand(0);
  return part.as<Slice>() ? std::optional(part.operand(0)) : std::nullopt;
}

/// Whether the operand is a concat of slices of another operand, as the halves of a rotation are.
bool rearranges_another(Value node, Value operand) {
  if (!operand.as<Concat>() || !operand.has_one_user() || operand.shape() != node.shape())
    return false;
  const std::optional<Value> source = sliced_source(operand.operand(0));
  return source && std::ranges::count(node.operands(), *source) > 0 &&
         std::ranges::all_of(operand.operands(),
                             [&](Value part) { return sliced_source(part) == source; });
}

std::optional<Value> on_each_part(Value node) {
  const auto* op = node.as<Elementwise>();
  if (!op || !op->least_shape.empty()) return std::nullopt;
  const std::vector<Value> operands = node.operands();
  const auto whole = std::ranges::find_if(operands, std::bind_front(rearranges_another, node));
  if (whole == operands.end()) return std::nullopt;
  const int axis = whole->as<Concat>()->axis, from_end = node.rank() - axis;
  const auto spans = [&](Value x) { return x.rank() >= from_end && x.size(-from_end) != 1; };
  if (std::ranges::any_of(
          operands, [&](Value x) { return spans(x) && x.size(-from_end) != node.size(axis); }))
    return std::nullopt;
  std::vector<Value> results;
  for (Dim start; const Value part : whole->operands()) {
    std::vector<Value> own = operands;
    for (Value& x : own) {
      if (x == *whole)
        x = part;
      else if (spans(x))
        x = node.graph().add(Slice{x.rank() - from_end, start, part.size(axis)}, {x});
    }
    results.push_back(node.graph().add(*op, own));
    start += part.size(axis);
  }
  return concat(results, axis);
}

/// A cast of a whole that is only read in slices, while others read the whole as it is.
std::optional<Value> cast_after_slice(Value node) {
  if (!node.as<Slice>()) return std::nullopt;
  const Value whole = node.operand(0);
  const auto* op = whole.as<Elementwise>();
  if (!op || !op->program.is_cast() || whole.is_output() ||
      whole.operand(0).shape() != whole.shape() || whole.operand(0).has_one_user() ||
      !is_narrow_float(whole.dtype()) ||
      !std::ranges::all_of(whole.users(), [](Value user) { return user.as<Slice>() != nullptr; }))
    return std::nullopt;
  return cast(node.graph().add(node.op(), {whole.operand(0)}), node.dtype());
}

}  // namespace

void split_by_parts(Graph& graph) {
  rewrite_once(graph, on_each_part);
  if (!graph.states().empty()) rewrite_once(graph, cast_after_slice);
}

}  // namespace ingot
