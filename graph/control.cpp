#include "graph/control.h"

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

}  // namespace ingot
