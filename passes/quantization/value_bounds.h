#pragma once

#include <cmath>
#include <unordered_map>

#include "graph/graph.h"

namespace ingot {

/// What no finite input can make a value exceed. It starts at a norm, and is infinite wherever it
/// would be more than some hundred times too large.
struct ValueBound {
  double element = INFINITY;
  double row = INFINITY;  ///< Of the Euclidean length along the last axis.
};

/// By the ids of the nodes.
std::unordered_map<int, ValueBound> value_bounds(const Graph& graph);

}  // namespace ingot
