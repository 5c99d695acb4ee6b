#pragma once

#include "graph/graph.h"

namespace ingot {

/// Makes states of the inputs and outputs that exporters name as such, as `past...` and
/// `present...`, and logs them. Throws if the graph then has none.
void pair_usual_states(Graph& graph);

}  // namespace ingot
