#include "passes/rewrite.h"

#include "ops/reshape.h"

namespace ingot {

bool rewrite_once(Graph& graph, const Rule& rule) {
  bool changed = false;
  graph.erase_unused();
  for (const Value node : graph.nodes()) {
    if (graph.is_erased(node)) continue;
    graph.set_origins(node.origins());
    const std::optional<Value> replacement =
        in_context(node_label(node), [&] { return rule(node); });
    if (replacement && *replacement != node) {
      // Sizes that are equal by a check at entry may differ by formula; users expect the old ones.
      graph.replace(node, reshape(*replacement, node.shape()));
      changed = true;
    }
    graph.erase_unused();
  }
  graph.set_origins({});
  return changed;
}

void rewrite(Graph& graph, const Rule& rule) {
  const size_t most_sweeps = graph.nodes().size() + 16;
  for (size_t sweep = 0; rewrite_once(graph, rule); ++sweep)
    expect(sweep < most_sweeps, "a rule that comes to rest");
}

}  // namespace ingot
