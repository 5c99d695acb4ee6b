#pragma once

#include <set>
#include <variant>

#include "graph/graph.h"

namespace onnx {
class GraphProto;
class NodeProto;
}  // namespace onnx

namespace ingot {

/// A list of tensors whose length is known, so that it vanishes in the import.
struct Sequence {
  std::vector<Value> items;
};

using OnnxValue = std::variant<Value, Sequence>;

/// Throws for a sequence.
inline Value as_tensor(const OnnxValue& value) {
  if (const auto* tensor = std::get_if<Value>(&value)) return *tensor;
  fail("a sequence stands where only a tensor is supported");
}

/// What an import learns of If and Loop nodes for the next.
struct FlowFindings {
  struct Assumption {
    bool condition;
    std::string why;
    bool is_guess;  ///< The other branch may still be the one that the model needs.
  };

  /// Of an If on shapes of which only one branch can be compiled.
  std::map<const onnx::NodeProto*, Assumption> assumed;
  /// Of a Loop: the carried values and their axes whose sizes change.
  std::map<const onnx::NodeProto*, std::set<std::pair<size_t, int>>> changing;
};

/// Thrown after an addition to those, since the graph that was built so far is then of no use.
struct StartOver {};

/// What the operators that have graphs as attributes need of the importer.
class Scopes {
 public:
  using Bindings = std::map<std::string, OnnxValue>;

  virtual ~Scopes() = default;

  /// What a name means where the current node stands.
  virtual OnnxValue find(const std::string& name) = 0;
  /// Adds the nodes of a graph, and returns its outputs. `outer` hides names from around it.
  virtual std::vector<OnnxValue> import(const onnx::GraphProto& body,
                                        const std::vector<OnnxValue>& inputs,
                                        Bindings outer = {}) = 0;
  /// One weight for each message. A name that is taken gets a number.
  virtual Value weight(const void* message, const std::string& name, const Tensor& value) = 0;
  virtual FlowFindings& findings() = 0;
};

}  // namespace ingot
