#include "frontends/onnx/structure.h"

#include "frontends/onnx/tensors.h"
#include "graph/content_hash.h"

namespace ingot {
namespace {

std::string attribute_text(const onnx::AttributeProto& attribute, const onnx::NodeProto& node,
                           const fs::path& model_path) {
  const std::string text = fmt::format(
      "{} {} {} {} [{}] [{}] ", attribute.name(), attribute.i(), attribute.f(), attribute.s(),
      fmt::join(attribute.ints(), " "), fmt::join(attribute.floats(), " "));
  if (!attribute.has_t()) return text;
  const Tensor tensor = read_onnx_tensor(attribute.t(), model_path);
  if (node.op_type() == "Constant" && is_weight(tensor)) return text + node.output(0);
  return fmt::format("{}{} {} {}", text, attribute.t().data_type(), fmt::join(tensor.shape(), " "),
                     tensor.raw());
}

}  // namespace

bool is_weight(const Tensor& constant) {
  return constant.size() > (is_float(constant.dtype()) ? 1 : 1024);
}

std::string structure_hash(const OnnxSource& source) {
  std::unordered_map<std::string, std::string> hashes;
  const auto hash_of = [&](const std::string& value) {
    const auto found = hashes.find(value);
    return found != hashes.end() ? found->second : content_hash("named " + value);
  };
  for (const onnx::NodeProto* node : source.nodes()) {
    std::set<std::string> attributes;
    for (const onnx::AttributeProto& attribute : node->attribute())
      attributes.insert(content_hash(attribute_text(attribute, *node, source.path())));
    std::string text =
        fmt::format("{} {} {}", node->op_type(), source.opset_of(*node), fmt::join(attributes, ""));
    for (const std::string& input : node->input()) text += ' ' + hash_of(input);
    for (int i = 0; i < node->output_size(); ++i) {
      if (!node->output(i).empty())
        hashes[node->output(i)] = content_hash(fmt::format("{} {}", i, text));
    }
  }
  std::set<std::string> outputs;
  for (const onnx::ValueInfoProto& output : source.graph().output())
    outputs.insert(content_hash(output.name()) + hash_of(output.name()));
  return content_hash(fmt::to_string(fmt::join(outputs, "")));
}

}  // namespace ingot
