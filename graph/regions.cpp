#include "graph/regions.h"

#include <ranges>

namespace ingot {
namespace {

const Definition* as_definition(Value node) {
  if (const auto* op = node.as<ReadSize>()) return op;
  if (const auto* op = node.as<DrawSeed>()) return op;
  return node.as<LoopEnd>();
}

bool contains(const Shape& conditions, const Dim& one) {
  return std::ranges::count(conditions, one) > 0;
}

}  // namespace

Dim Region::guard() const {
  Dim all = 1;
  for (const Dim& condition : conditions) all = min(all, condition);
  return all;
}

Region Region::where(const Dim& condition) const {
  Region narrower = *this;
  if (!contains(conditions, condition)) narrower.conditions.push_back(condition);
  return narrower;
}

bool Region::runs_with(const Region& other) const {
  return loop == other.loop && std::ranges::is_permutation(conditions, other.conditions);
}

Regions::Regions(const Graph& graph) {
  const std::vector<Value> nodes = graph.nodes();
  if (std::ranges::none_of(nodes,
                           [](Value node) { return node.as<Choose>() || as_definition(node); }))
    return;
  for (const Value node : std::views::reverse(nodes)) {
    Region& own = regions_[node.id()];
    if (node.is_output()) own = {};
    if (const Definition* definition = as_definition(node)) own = {definition->conditions};
    const auto* choose = node.as<Choose>();
    for (size_t i = 0; const Value operand : node.operands()) {
      const Region use = choose ? own.where(choose->condition_of(i++)) : own;
      std::erase_if(regions_.try_emplace(operand.id(), use).first->second.conditions,
                    [&](const Dim& condition) { return !contains(use.conditions, condition); });
    }
  }
  std::vector loops{-1};
  for (int epoch = 0; const Value node : nodes) {
    regions_[node.id()].loop = loops.back();
    regions_[node.id()].epoch = epoch;
    if (node.as<LoopStart>()) loops.push_back(node.id());
    if (node.as<LoopEnd>()) loops.pop_back();
    if (node.as<LoopStart>() || as_definition(node)) ++epoch;
  }
}

const Region& Regions::of(Value node) const {
  static const Region always;
  const auto found = regions_.find(node.id());
  return found == regions_.end() ? always : found->second;
}

}  // namespace ingot
