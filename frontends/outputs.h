// Taking a part of what a model gives.
#pragma once

#include "graph/graph.h"

namespace ingot {

/// Throws unless the name is among those of the outputs.
void check_is_output(const std::string& name, const std::vector<std::string_view>& outputs);

/// Leaves only the outputs in `keep` and those of states, unless that is empty. Those in `last`
/// keep only their last position along that axis.
void select_outputs(Graph& graph, const std::vector<std::string>& keep,
                    const std::map<std::string, int64_t>& last = {});

}  // namespace ingot
