#include "frontends/onnx/source.h"

#include <spdlog/spdlog.h>

#include "frontends/onnx/model_file.h"
#include "frontends/onnx/node_order.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/subgraphs.h"
#include "frontends/onnx/tensors.h"
#include "frontends/outputs.h"

namespace ingot {
namespace {

void drop_other_outputs(onnx::GraphProto& graph, const std::vector<std::string>& keep) {
  std::vector<std::string_view> names;
  for (const onnx::ValueInfoProto& output : graph.output()) names.emplace_back(output.name());
  for (const std::string& name : keep) check_is_output(name, names);
  for (int i = graph.output_size() - 1; i >= 0; --i) {
    if (std::ranges::count(keep, graph.output(i).name()) == 0)
      graph.mutable_output()->DeleteSubrange(i, 1);
  }
}

}  // namespace

OnnxSource::OnnxSource(const fs::path& path, const std::vector<std::string>& keep)
    : path_(path),
      model_(read_onnx_file(path)),
      opset_(standard_opset(model_.opset_import())),
      function_opsets_(inline_functions(model_)) {
  check_opsets();
  if (graph().sparse_initializer_size() > 0) fail("sparse initializers are not supported");
  if (!keep.empty()) drop_other_outputs(*model_.mutable_graph(), keep);
  nodes_ = needed_nodes_in_order(graph());
  for (const onnx::NodeProto* node : nodes_) check_supported(*node);
  for (onnx::TensorProto& tensor : *model_.mutable_graph()->mutable_initializer())
    stored_.emplace(tensor.name(), &tensor);
}

void OnnxSource::check_supported(const onnx::NodeProto& node) const {
  if (onnx_operators().contains(operator_of(node))) return;
  std::vector<std::string> entries;
  for (const auto& [type, nodes] : nodes_by_operator(nodes_, ModelFunctions(model_))) {
    if (onnx_operators().contains(type)) continue;
    const std::string first = in_quotes(name_of(*nodes.front()));
    entries.push_back(nodes.size() == 1 ? fmt::format("{} (1 node, {})", printable(type), first)
                                        : fmt::format("{} ({} nodes, first {})", printable(type),
                                                      nodes.size(), first));
  }
  fail("{} {} not supported: {}\n       docs/onnx.md lists the supported ones", entries.size(),
       entries.size() == 1 ? "operator is" : "operators are", fmt::join(entries, ", "));
}

void OnnxSource::check_opsets() const {
  std::set<int64_t> versions;
  if (opset_) versions.insert(*opset_);
  for (const auto& [node, version] : function_opsets_) versions.insert(version);
  if (versions.empty())
    fail("the model names no opset of the standard operators; the file may be truncated");
  if (*versions.begin() < oldest_opset) {
    fail("opset {} is too old; convert the model to opset {} or later with onnx.version_converter",
         *versions.begin(), oldest_opset);
  }
  if (*versions.rbegin() > newest_opset)
    spdlog::warn("opset {} is read as {}, the newest known", *versions.rbegin(), newest_opset);
}

int64_t OnnxSource::opset_of(const onnx::NodeProto& node) const {
  if (const auto own = function_opsets_.find(&node); own != function_opsets_.end())
    return own->second;
  if (!opset_) fail("the model names no opset of the standard operators");
  return *opset_;
}

const Tensor& OnnxSource::initializer(const std::string& name) {
  if (const auto found = decoded_.find(name); found != decoded_.end()) return found->second;
  onnx::TensorProto& stored = *stored_.at(name);
  const Tensor tensor =
      in_context("initializer " + in_quotes(name), [&] { return read_onnx_tensor(stored, path_); });
  std::string().swap(*stored.mutable_raw_data());  // So that weights are not held twice.
  return decoded_[name] = tensor;
}

}  // namespace ingot
