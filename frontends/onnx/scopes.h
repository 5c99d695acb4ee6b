#pragma once

#include <set>
#include <variant>

#include "graph/graph.h"

namespace onnx {
class GraphProto;
class NodeProto;
}  // namespace onnx

namespace ingot {

/// A list of tensors. It vanishes in the import, so its length is known, or a loop has made it.
struct Sequence {
  std::vector<Value> items;
  /// Those before `items`, along a first axis of any size.
  std::optional<Value> stacked{};
  /// In a loop's body: the number of the carried sequence that comes before `items`.
  std::optional<size_t> carried{};

  /// Throws unless `items` are all.
  const std::vector<Value>& known_items() const {
    if (stacked || carried)
      fail(
          "a loop without a constant number of turns can only append to a sequence, which can then "
          "be counted, indexed or joined");
    return items;
  }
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
  /// The Loops with a constant limit that data may end before it.
  std::set<const onnx::NodeProto*> ends_early;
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
  /// If `size` is a dimension of the inputs and `value` a number, starts over with that fixed.
  virtual void fix_size(const Dim& size, const Dim& value) = 0;
  virtual FlowFindings& findings() = 0;
};

}  // namespace ingot
