#include "frontends/onnx/input_dims.h"

#include "frontends/model.h"
#include "frontends/onnx/subgraphs.h"
#include "frontends/onnx/tensors.h"
#include "ops/flow.h"

namespace ingot {
namespace {

bool is_name(const std::string& text) {
  // Some converters write these for every size that they do not know, equal or not.
  static const std::set<std::string> placeholders{"", "?", "-1", "None"};
  return !placeholders.contains(text);
}

}  // namespace

InputDims::InputDims(const OnnxSource& source, DimRanges& dims,
                     const std::set<std::string>& split_dims)
    : source_(source), dims_(dims), split_dims_(split_dims) {
  for (const onnx::ValueInfoProto& output : source.graph().output())
    always_read_.insert(output.name());
  for (const onnx::NodeProto* node : source.nodes()) {
    always_read_.insert(node->input().begin(), node->input().end());
    const std::vector<std::string> captured = captured_names(*node);
    for (const std::string& name : captured)
      (node->op_type() == "If" && std::ranges::count(captured, name) == 1 ? only_in_branches_
                                                                          : always_read_)
          .insert(name);
  }
  std::erase_if(only_in_branches_,
                [&](const std::string& name) { return always_read_.contains(name); });
  for (const onnx::ValueInfoProto& input : source.graph().input()) {
    for (const auto& size : input.type().tensor_type().shape().dim()) {
      all_names_.insert(size.dim_param());
      if (!only_in_branches_.contains(input.name())) claimed_names_.insert(size.dim_param());
    }
  }
}

Dim InputDims::dynamic_size(Graph& graph, const std::string& name, const std::string& input,
                            size_t axis) {
  if (!is_name(name)) {
    std::string own = fmt::format("{}_{}", input, axis);
    while (!all_names_.insert(own).second) own += '_';
    return ranges_.dim(graph, own);
  }
  const bool is_loose = only_in_branches_.contains(input) && !claimed_names_.insert(name).second;
  if (!is_loose && !split_dims_.contains(name)) return ranges_.dim(graph, name);
  const std::string own = name + split_dim_suffix(input, axis);
  if (const auto shared = dims_.find(name); shared != dims_.end())
    dims_.emplace(own, shared->second);
  return ranges_.dim(graph, own);
}

Type InputDims::declared_type(Graph& graph, const onnx::ValueInfoProto& input) {
  if (!input.type().has_tensor_type()) fail("only tensors are supported, not sequences or maps");
  const onnx::TypeProto::Tensor& tensor = input.type().tensor_type();
  if (!tensor.has_shape()) fail("its rank is not known; export the model with a shape for it");
  Type type{onnx_dtype(tensor.elem_type()), {}};
  for (const auto& size : tensor.shape().dim()) {
    if (size.has_dim_value() && size.dim_value() >= 0)
      type.shape.emplace_back(size.dim_value());
    else
      type.shape.push_back(dynamic_size(graph, size.dim_param(), input.name(), type.shape.size()));
  }
  return type;
}

Scopes::Bindings InputDims::tied_inputs(const Graph& graph, const onnx::GraphProto& branch) const {
  const std::set<std::string> read = captured_names(branch);
  std::map<std::string, Value> values;
  for (const auto& [name, value] : graph.inputs()) values[name] = value;
  std::map<std::string, Dim> namesakes;
  Scopes::Bindings tied;
  for (const bool is_loose : {false, true}) {
    for (const onnx::ValueInfoProto& input : source_.graph().input()) {
      const std::string& name = input.name();
      if (!values.contains(name) || only_in_branches_.contains(name) != is_loose ||
          (is_loose && !read.contains(name)))
        continue;
      Shape shape = values[name].shape();
      for (int axis = 0; const auto& size : input.type().tensor_type().shape().dim()) {
        Dim& own = shape[axis++];
        if (is_name(size.dim_param()) && !split_dims_.contains(size.dim_param()))
          own = namesakes.try_emplace(size.dim_param(), own).first->second;
      }
      if (shape != values[name].shape())
        tied[name] = with_shape(values[name], shape, "input " + in_quotes(name));
    }
  }
  return tied;
}

}  // namespace ingot
