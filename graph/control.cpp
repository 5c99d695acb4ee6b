#include "graph/control.h"

#include <ranges>

namespace ingot {

LoopParts::LoopParts(Value node) : start(node.as<LoopEnd>() ? node.operand(0) : node) {
  for (const Value user : start.users()) {
    if (user.as<LoopEnd>()) end = user;
  }
  head = start.as<LoopStart>();
  tail = end.as<LoopEnd>();
  first = start.operands();
  first.resize(head->carried);
  const std::vector<Value> operands = end.operands();
  const auto results = std::span(operands).subspan(1 + tail->definitions);
  std::ranges::copy(results.first(head->carried), std::back_inserter(next));
  std::ranges::copy(results.subspan(head->carried), std::back_inserter(stacked));
}

std::optional<Dim> last_late_dim(const ShapeCheck& check, const Shape& late_dims) {
  if (late_dims.empty()) return std::nullopt;
  std::set<std::string> names;
  for (const Comparison& comparison : check.any_of) {
    names.merge(comparison.left.symbols());
    names.merge(comparison.right.symbols());
  }
  for (const Dim& late : std::views::reverse(late_dims)) {
    if (names.contains(late.symbol_name().value())) return late;
  }
  return std::nullopt;
}

}  // namespace ingot
