// The graphs that are attributes of a node, as the branches of an If are.
#pragma once

#include <set>

#include "frontends/onnx/functions.h"

namespace ingot {

std::vector<const onnx::GraphProto*> subgraphs_of(const onnx::NodeProto& node);

/// The names that a graph, or a node's graphs, read from around it, at any depth.
std::set<std::string> captured_names(const onnx::GraphProto& graph);
std::vector<std::string> captured_names(const onnx::NodeProto& node);

/// An operator of another domain is `domain.name`.
std::string operator_of(const onnx::NodeProto& node);

/// The nodes by their operator, with those of their subgraphs and of the functions that they call.
using NodesByOperator = std::map<std::string, std::vector<const onnx::NodeProto*>>;
NodesByOperator nodes_by_operator(const std::vector<const onnx::NodeProto*>& nodes,
                                  const ModelFunctions& functions);

}  // namespace ingot
