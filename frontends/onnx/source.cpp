#include "frontends/onnx/source.h"

#include <spdlog/spdlog.h>

#include <unordered_set>

#include "frontends/onnx/model_file.h"
#include "frontends/onnx/node_order.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/subgraphs.h"
#include "frontends/onnx/tensors.h"
#include "frontends/outputs.h"

namespace ingot {
namespace {

void check_supported(const NodesByOperator& used) {
  std::vector<std::string> entries;
  for (const auto& [type, nodes] : used) {
    if (onnx_operators().contains(type)) continue;
    const std::string first = in_quotes(name_of(*nodes.front()));
    entries.push_back(nodes.size() == 1 ? fmt::format("{} (1 node, {})", printable(type), first)
                                        : fmt::format("{} ({} nodes, first {})", printable(type),
                                                      nodes.size(), first));
  }
  if (entries.empty()) return;
  fail("{} {} not supported: {}\n       docs/onnx.md lists the supported ones", entries.size(),
       entries.size() == 1 ? "operator is" : "operators are", fmt::join(entries, ", "));
}

void drop_other_outputs(onnx::GraphProto& graph, const std::vector<std::string>& keep) {
  std::vector<std::string_view> names;
  for (const onnx::ValueInfoProto& output : graph.output()) names.emplace_back(output.name());
  for (const std::string& name : keep) check_is_output(name, names);
  for (int i = graph.output_size() - 1; i >= 0; --i) {
    if (std::ranges::count(keep, graph.output(i).name()) == 0)
      graph.mutable_output()->DeleteSubrange(i, 1);
  }
}

/// Some exporters name MaxPool's indices whether or not anything reads them.
void drop_unread_indices(onnx::GraphProto& graph) {
  std::unordered_set<std::string_view> read;
  for (const onnx::ValueInfoProto& output : graph.output()) read.insert(output.name());
  for (const onnx::NodeProto& node : graph.node())
    read.insert(node.input().begin(), node.input().end());
  read.erase("");
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    if (node.op_type() == "MaxPool" && node.output_size() == 2 && !read.contains(node.output(1)))
      node.mutable_output()->RemoveLast();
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
  drop_unread_indices(*model_.mutable_graph());
  nodes_ = needed_nodes_in_order(graph());
  check_supported(nodes_by_operator(nodes_, ModelFunctions(model_)));
  for (onnx::TensorProto& tensor : *model_.mutable_graph()->mutable_initializer())
    stored_.emplace(tensor.name(), &tensor);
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
