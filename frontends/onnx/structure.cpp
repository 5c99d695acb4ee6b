#include "frontends/onnx/structure.h"

#include "frontends/onnx/node_order.h"
#include "frontends/onnx/subgraphs.h"
#include "frontends/onnx/tensors.h"
#include "graph/content_hash.h"

namespace ingot {
namespace {

std::string graph_text(const onnx::GraphProto& graph, const fs::path& model_path);

std::string attribute_text(const onnx::AttributeProto& attribute, const fs::path& model_path) {
  std::string text =
      fmt::format("{} {} {} {} [{}] [{}] [{}] ", attribute.name(), attribute.i(), attribute.f(),
                  attribute.s(), fmt::join(attribute.ints(), " "),
                  fmt::join(attribute.floats(), " "), fmt::join(attribute.strings(), " "));
  if (attribute.has_g()) return text + graph_text(attribute.g(), model_path);
  if (!attribute.has_t()) return text;
  const Tensor tensor = read_onnx_tensor(attribute.t(), model_path);
  return fmt::format("{}{} {} {}", text, attribute.t().data_type(), fmt::join(tensor.shape(), " "),
                     tensor.raw());
}

/// Inside a branch or a body, the order and the names of values count.
std::string graph_text(const onnx::GraphProto& graph, const fs::path& model_path) {
  std::string text;
  for (const auto* ports : {&graph.input(), &graph.output()}) {
    for (const onnx::ValueInfoProto& port : *ports) text += content_hash(port.name());
  }
  for (const onnx::NodeProto& node : graph.node()) {
    text += content_hash(fmt::format("{} {} {}", operator_of(node), fmt::join(node.input(), "\n"),
                                     fmt::join(node.output(), "\n")));
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      if (!is_weight(node)) text += content_hash(attribute_text(attribute, model_path));
    }
  }
  return text;
}

}  // namespace

bool is_weight(const onnx::NodeProto& node) {
  if (operator_of(node) != "Constant" || node.attribute_size() != 1) return false;
  const onnx::AttributeProto& value = node.attribute(0);
  if (!value.has_t()) return value.floats_size() > 1;
  constexpr int64_t most_listed_integers = 1024;
  return element_count(Extents(value.t().dims().begin(), value.t().dims().end())) >
         (is_float(onnx_dtype(value.t().data_type())) ? 1 : most_listed_integers);
}

void add_file_parts(Graph& graph, const OnnxSource& source) {
  std::unordered_map<std::string, std::string> hashes;
  const auto hash_of = [&](const std::string& value) {
    const auto found = hashes.find(value);
    return found != hashes.end() ? found->second : content_hash("named " + value);
  };
  for (const onnx::NodeProto* node : source.nodes()) {
    if (is_weight(*node)) continue;
    std::set<std::string> attributes;
    for (const onnx::AttributeProto& attribute : node->attribute())
      attributes.insert(content_hash(attribute_text(attribute, source.path())));
    std::string text = fmt::format("{} {} {} {}", operator_of(*node), source.opset_of(*node),
                                   node->output_size(), fmt::join(attributes, ""));
    for (const std::string& input : node->input()) text += ' ' + hash_of(input);
    for (const std::string& captured : captured_names(*node)) text += ' ' + hash_of(captured);
    graph.add_file_part(fmt::format("node {} ({}, opset {})", in_quotes(name_of(*node)),
                                    operator_of(*node), source.opset_of(*node)),
                        content_hash(text));
    for (int i = 0; i < node->output_size(); ++i) {
      if (!node->output(i).empty())
        hashes[node->output(i)] = content_hash(fmt::format("{} {}", i, text));
    }
  }
  for (const onnx::ValueInfoProto& output : source.graph().output()) {
    graph.add_file_part("output " + in_quotes(output.name()),
                        content_hash(hash_of(output.name()) + output.name()));
  }
}

}  // namespace ingot
