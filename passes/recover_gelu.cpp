#include <numbers>

#include "ops/elementwise.h"
#include "passes/passes.h"
#include "passes/pattern.h"
#include "passes/rewrite.h"

namespace ingot {

void recover_gelu(Graph& graph) {
  const auto x = pattern::Pattern::value();
  const auto formula = 0.5 * x * (1 + erf(x / std::numbers::sqrt2));
  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    const auto match = formula.claim(node);
    if (!match) return std::nullopt;
    return gelu(match->value(x));
  });
}

}  // namespace ingot
