#pragma once

#include "frontends/onnx/functions.h"
#include "frontends/onnx/packed_types.h"
#include "graph/files.h"
#include "graph/tensor.h"

namespace ingot {

/// An ONNX file that is ready for import: its functions are inlined, and ingot knows the operators
/// of all the nodes that its outputs need, bar those inside branches, which may vanish.
class OnnxSource {
 public:
  /// It forgets the outputs that are not in `keep`, unless that is empty.
  OnnxSource(const fs::path& path, const std::vector<std::string>& keep);

  const fs::path& path() const { return path_; }
  const onnx::GraphProto& graph() const { return model_.graph(); }
  /// Those that are needed, each after those that it reads.
  const std::vector<const onnx::NodeProto*>& nodes() const { return nodes_; }
  int64_t opset_of(const onnx::NodeProto& node) const;
  /// Throws a list of all operators that ingot lacks, if this is one of them.
  void check_supported(const onnx::NodeProto& node) const;

  const std::map<std::string, const PackedType*>& packed() const { return packed_; }
  bool is_initializer(const std::string& name) const { return stored_.contains(name); }
  /// Each is read at its first use, so that an unused one may be of any type.
  const Tensor& initializer(const std::string& name);

 private:
  void check_opsets() const;

  fs::path path_;
  onnx::ModelProto model_;
  std::optional<int64_t> opset_;
  NodeOpsets function_opsets_;
  std::vector<const onnx::NodeProto*> nodes_;
  std::unordered_map<std::string, onnx::TensorProto*> stored_;
  std::unordered_map<std::string, Tensor> decoded_;
  std::map<std::string, const PackedType*> packed_ = packed_tensors(model_.graph());
};

}  // namespace ingot
