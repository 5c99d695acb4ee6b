#include <unordered_map>

#include "graph/regions.h"
#include "ops/constants.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// Equal for duplicates. It tells all other nodes apart, bar constants that share a hash.
std::string fingerprint(Value node) {
  std::string key = to_string(node.op()) + to_string(node.type());
  for (const Value operand : node.operands()) key += fmt::format(" {}", operand.id());
  if (node.is_constant()) key += fmt::format(" {}", recipe_of(node).hash());
  return key;
}

}  // namespace

void remove_duplicates(Graph& graph) {
  std::unordered_map<std::string, std::vector<Value>> seen;
  const Regions regions(graph);
  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    std::vector<Value>& candidates = seen[fingerprint(node)];
    for (const Value earlier : candidates) {
      // One node for two branches would run also where neither does.
      if (node.is_constant() ? recipe_of(node).has_elements_of(recipe_of(earlier))
                             : regions.of(node).runs_with(regions.of(earlier)))
        return earlier;
    }
    candidates.push_back(node);
    return std::nullopt;
  });
}

}  // namespace ingot
