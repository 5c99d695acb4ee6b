#include "frontends/onnx/node_order.h"

#include <unordered_map>

#include "frontends/dependency_order.h"
#include "frontends/onnx/subgraphs.h"
#include "graph/error.h"

namespace ingot {
namespace {

/// The producer of an input or an initializer.
constexpr int no_node = -1;

/// The number of the node that defines each name.
std::unordered_map<std::string, int> find_producers(const onnx::GraphProto& graph) {
  std::unordered_map<std::string, int> producers;
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    if (!producers.emplace(tensor.name(), no_node).second)
      fail("initializer {} is defined twice", in_quotes(tensor.name()));
  }
  // Older exporters list each initializer as an input too.
  for (const onnx::ValueInfoProto& input : graph.input()) producers.emplace(input.name(), no_node);
  const auto label = [&](int node) {
    return node == no_node ? "an input or initializer"
                           : "node " + in_quotes(name_of(graph.node(node)));
  };
  for (int node = 0; node < graph.node_size(); ++node) {
    for (const std::string& name : graph.node(node).output()) {
      if (name.empty()) continue;
      if (const auto [first, is_new] = producers.emplace(name, node); !is_new)
        fail("{} is defined twice: by {} and by {}", in_quotes(name), label(first->second),
             label(node));
    }
  }
  return producers;
}

}  // namespace

std::string name_of(const onnx::NodeProto& node) {
  if (!node.name().empty()) return node.name();
  return node.output_size() > 0 && !node.output(0).empty() ? node.output(0) : node.op_type();
}

std::vector<const onnx::NodeProto*> needed_nodes_in_order(const onnx::GraphProto& graph,
                                                          const std::set<std::string>& outer) {
  std::unordered_map<std::string, int> producers = find_producers(graph);
  for (const std::string& name : outer) producers.emplace(name, no_node);
  std::vector<int> roots;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    if (!producers.contains(output.name()))
      fail("output {} is not defined", in_quotes(output.name()));
    roots.push_back(producers.at(output.name()));
  }
  std::erase(roots, no_node);

  const auto reads = [&](int number) {
    const onnx::NodeProto& node = graph.node(number);
    std::vector<int> operands;
    std::vector<std::string> names = captured_names(node);
    names.insert(names.begin(), node.input().begin(), node.input().end());
    for (const std::string& name : names) {
      if (name.empty()) continue;
      if (!producers.contains(name)) {
        fail("node {} ({}) reads {}, which no input, initializer or node defines",
             in_quotes(name_of(node)), printable(node.op_type()), in_quotes(name));
      }
      operands.push_back(producers.at(name));
    }
    std::erase(operands, no_node);
    return operands;
  };
  std::vector<const onnx::NodeProto*> nodes;
  for (const int number :
       dependency_order(roots, reads, [&](int i) { return name_of(graph.node(i)); }))
    nodes.push_back(&graph.node(number));
  return nodes;
}

}  // namespace ingot
