#pragma once

#include <functional>
#include <optional>

#include "graph/op.h"

namespace ingot {

/// Builds and returns a node's replacement, or returns nothing.
using Rule = std::function<std::optional<Value>(Value node)>;

/// Offers each node to the rule once, operands first. Returns whether any was replaced.
bool rewrite_once(Graph& graph, const Rule& rule);

/// Repeats that until the rule replaces nothing.
void rewrite(Graph& graph, const Rule& rule);

}  // namespace ingot
