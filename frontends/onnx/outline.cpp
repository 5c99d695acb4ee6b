#include "frontends/onnx/outline.h"

#include "frontends/onnx/model_file.h"
#include "frontends/onnx/subgraphs.h"
#include "frontends/onnx/tensors.h"

namespace ingot {
namespace {

OnnxOutline::Port declared_port(const onnx::ValueInfoProto& info) {
  if (!info.type().has_tensor_type())
    return {info.name(), info.has_type() ? "no tensor" : "undefined", std::nullopt};
  const onnx::TypeProto::Tensor& tensor = info.type().tensor_type();
  const std::string type = element_type_name(tensor.elem_type());
  const std::optional<DType> known = parse_dtype(type);
  OnnxOutline::Port port{info.name(), known ? to_string(*known) : type, std::nullopt};
  if (!tensor.has_shape()) return port;
  auto& shape = port.shape.emplace();
  for (const auto& size : tensor.shape().dim()) {
    if (size.has_dim_value())
      shape.emplace_back(size.dim_value());
    else
      shape.emplace_back(size.dim_param().empty() ? "?" : size.dim_param());
  }
  return port;
}

/// A tensor may lie in a graph, an attribute or a function, at any depth.
void find_data_files(const google::protobuf::Message& message, std::set<std::string>& files) {
  if (const auto* tensor = dynamic_cast<const onnx::TensorProto*>(&message)) {
    for (const onnx::StringStringEntryProto& entry : tensor->external_data()) {
      if (entry.key() == "location") files.insert(entry.value());
    }
    return;
  }
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (!field->message_type()) continue;
    if (!field->is_repeated()) find_data_files(reflection.GetMessage(message, field), files);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i)
      find_data_files(reflection.GetRepeatedMessage(message, field, i), files);
  }
}

}  // namespace

std::optional<OnnxOutline> outline_onnx(const fs::path& path) try {
  const onnx::ModelProto model = read_onnx_file(path);
  const onnx::GraphProto& graph = model.graph();
  std::set<std::string_view> constants;
  for (const onnx::TensorProto& tensor : graph.initializer()) constants.insert(tensor.name());

  OnnxOutline outline;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (!constants.contains(input.name())) outline.inputs.push_back(declared_port(input));
  }
  for (const onnx::ValueInfoProto& output : graph.output())
    outline.outputs.push_back(declared_port(output));
  for (const auto& [type, nodes] : nodes_by_operator(
           {graph.node().pointer_begin(), graph.node().pointer_end()}, ModelFunctions(model)))
    outline.operators[type] = static_cast<int>(nodes.size());
  outline.texts = {{"producer_name", model.producer_name()},
                   {"domain", model.domain()},
                   {"description", model.doc_string()},
                   {"graph_name", graph.name()},
                   {"graph_description", graph.doc_string()}};
  for (const onnx::StringStringEntryProto& entry : model.metadata_props())
    outline.metadata[entry.key()] = entry.value();
  outline.version = model.model_version();
  find_data_files(model, outline.data_files);
  outline.data_files.erase(path.filename());
  return outline;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace ingot
