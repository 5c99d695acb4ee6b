// Bytes of a fixed range would turn a NaN or an infinity in an image into a plausible answer.
#pragma once

#include <set>

#include "graph/graph.h"

namespace ingot {

/// Makes an output NaN if an input's NaN or infinity would have reached it through the nodes with
/// the ids `bytes`.
void show_lost_nans(Graph& graph, const std::set<int>& bytes);

}  // namespace ingot
