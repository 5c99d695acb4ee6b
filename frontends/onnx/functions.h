#pragma once

#include <onnx/onnx_pb.h>

#include <array>
#include <map>
#include <optional>
#include <unordered_map>

namespace ingot {

bool is_standard_domain(const std::string& domain);

/// The highest version of the standard operators among the imports of a model or a function.
std::optional<int64_t> standard_opset(
    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports);

/// The functions that a model defines.
class ModelFunctions {
 public:
  /// The domain, the name and the overload.
  using Key = std::array<std::string, 3>;

  explicit ModelFunctions(const onnx::ModelProto& model);

  /// Null if the node is an operator.
  const onnx::FunctionProto* called_by(const onnx::NodeProto& node) const;

 private:
  std::map<Key, const onnx::FunctionProto*> by_key_;
};

/// For the nodes that came from a function which names its own opset.
using NodeOpsets = std::unordered_map<const onnx::NodeProto*, int64_t>;

/// Replaces each call of one of the model's own functions by a copy of its body, whose nodes are
/// named `call/node`. Throws if a function calls itself.
NodeOpsets inline_functions(onnx::ModelProto& model);

}  // namespace ingot
