#pragma once

#include "frontends/onnx/source.h"
#include "graph/graph.h"

namespace ingot {

/// Whether the node is a Constant that counts as a weight, named as its output is. Some exporters
/// have no other.
bool is_weight(const onnx::NodeProto& node);

/// Gives the graph a hash of each node and output, which covers all that it is computed from but
/// the weights' values. Neither the order nor the names of the nodes count. Artifacts store the
/// hashes, so they never change.
void add_file_parts(Graph& graph, const OnnxSource& source);

}  // namespace ingot
