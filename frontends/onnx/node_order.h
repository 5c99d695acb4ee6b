#pragma once

#include <onnx/onnx_pb.h>

#include <set>
#include <string>
#include <vector>

namespace ingot {

/// The node's name, or else that of its first output.
std::string name_of(const onnx::NodeProto& node);

/// The nodes that the outputs need, each after those that it reads. Throws on a cycle, on a name
/// that is defined twice, and on one that is read but never defined.
std::vector<const onnx::NodeProto*> needed_nodes_in_order(const onnx::GraphProto& graph,
                                                          const std::set<std::string>& outer = {});

}  // namespace ingot
