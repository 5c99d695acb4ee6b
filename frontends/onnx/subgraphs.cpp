#include "frontends/onnx/subgraphs.h"

#include <set>

namespace ingot {

std::vector<const onnx::GraphProto*> subgraphs_of(const onnx::NodeProto& node) {
  std::vector<const onnx::GraphProto*> graphs;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) graphs.push_back(&attribute.g());
    for (const onnx::GraphProto& graph : attribute.graphs()) graphs.push_back(&graph);
  }
  return graphs;
}

std::set<std::string> captured_names(const onnx::GraphProto& graph) {
  std::set<std::string> read;
  for (const auto& output : graph.output()) read.insert(output.name());
  for (const onnx::NodeProto& inner : graph.node()) {
    read.insert(inner.input().begin(), inner.input().end());
    for (std::string& name : captured_names(inner)) read.insert(std::move(name));
  }
  read.erase("");
  for (const auto& input : graph.input()) read.erase(input.name());
  for (const auto& tensor : graph.initializer()) read.erase(tensor.name());
  for (const onnx::NodeProto& inner : graph.node()) {
    for (const std::string& name : inner.output()) read.erase(name);
  }
  return read;
}

std::vector<std::string> captured_names(const onnx::NodeProto& node) {
  std::vector<std::string> captured;
  for (const onnx::GraphProto* graph : subgraphs_of(node))
    std::ranges::copy(captured_names(*graph), std::back_inserter(captured));
  return captured;
}

std::string operator_of(const onnx::NodeProto& node) {
  return is_standard_domain(node.domain()) ? node.op_type() : node.domain() + '.' + node.op_type();
}

NodesByOperator nodes_by_operator(const std::vector<const onnx::NodeProto*>& nodes,
                                  const ModelFunctions& functions) {
  NodesByOperator found;
  std::set<const onnx::FunctionProto*> entered;
  std::vector<const onnx::NodeProto*> all = nodes;
  for (size_t i = 0; i < all.size(); ++i) {
    const onnx::NodeProto& node = *all[i];
    const auto enter = [&](const auto& body) {
      for (const onnx::NodeProto& inner : body.node()) all.push_back(&inner);
    };
    if (const onnx::FunctionProto* function = functions.called_by(node)) {
      if (entered.insert(function).second) enter(*function);
    } else {
      found[operator_of(node)].push_back(&node);
    }
    for (const onnx::GraphProto* graph : subgraphs_of(node)) enter(*graph);
  }
  return found;
}

}  // namespace ingot
