#pragma once

#include <set>

#include "graph/op.h"

namespace ingot {

/// The ids of the nodes whose results, before any epilogue, serve only as angles: through linear
/// steps they reach sines and cosines, and nothing else. Their error counts in radians, however
/// large they are.
std::set<int> angle_nodes(const Graph& graph);

}  // namespace ingot
