#include "frontends/onnx/outline.h"

#include <set>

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
  return outline;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace ingot
