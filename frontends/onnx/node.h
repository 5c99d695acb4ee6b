#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontends/onnx/folding.h"
#include "frontends/onnx/pinned_inputs.h"
#include "frontends/onnx/scopes.h"
#include "graph/files.h"

namespace onnx {
class AttributeProto;
class NodeProto;
}  // namespace onnx

namespace ingot {

/// A node as an operator's import sees it. It notes which inputs and attributes are asked for, so
/// that one that ingot does not understand is refused, never ignored.
class OnnxNode {
 public:
  struct Context {
    Graph& graph;
    Folding& folding;
    PinnedInputs& pinned;
    Scopes& scopes;
    int64_t opset;
    const fs::path& model_path;
  };

  OnnxNode(const onnx::NodeProto& proto, std::vector<std::optional<OnnxValue>> inputs,
           Context context)
      : proto_(proto), inputs_(std::move(inputs)), context_(context) {}

  Graph& graph() const { return context_.graph; }
  int64_t opset() const { return context_.opset; }
  int output_count() const;
  const onnx::NodeProto& proto() const { return proto_; }
  /// See `Folding::fold`. The importer does this to every output.
  Value folded(Value value) const { return context_.folding.fold(value); }
  Folding& folding() const { return context_.folding; }
  Scopes& scopes() const { return context_.scopes; }

  Value input(size_t i);
  std::optional<Value> optional_input(size_t i);
  /// It may be a sequence.
  OnnxValue any_input(size_t i);
  size_t input_count() const { return inputs_.size(); }
  /// All inputs; there is at least one.
  std::vector<Value> inputs();
  /// The elements of an input, if they follow from the shapes and the weights alone.
  std::optional<Shape> known_sizes(size_t i);
  /// An input that is one integer, or a list of a static length.
  Value list(size_t i);
  /// Its elements. A run reads those that depend on data, and fails if one of them is negative.
  Shape sizes(size_t i);
  /// The same for one integer, which need not be an input.
  Dim size_of(Value number, Range range = {}) const;
  /// Elements that must be constant.
  std::vector<int64_t> integers(size_t i);
  /// A list that was an attribute before the opset `since`, and is input `i` from then on.
  std::optional<Shape> moved_sizes(std::string_view attribute_name, size_t i, int64_t since);
  std::optional<std::vector<int64_t>> moved_integers(std::string_view attribute_name, size_t i,
                                                     int64_t since);

  /// The import is tried again with the graph inputs behind input `i` pinned.
  void allow_pinning(size_t i) { context_.pinned.note_sources_of(input(i)); }

  /// `T` is int64_t, float, std::string, a vector of one of those, Tensor, or a pointer to a graph.
  template <class T>
  std::optional<T> attribute(std::string_view name);
  template <class T>
  T required(std::string_view name) {
    if (std::optional<T> value = attribute<T>(name)) return *std::move(value);
    fail("attribute '{}' is missing", name);
  }
  int64_t integer(std::string_view name, int64_t otherwise) {
    return attribute<int64_t>(name).value_or(otherwise);
  }
  double real(std::string_view name, double otherwise) {
    return attribute<float>(name).value_or(otherwise);
  }
  std::string text(std::string_view name, const std::string& otherwise) {
    return attribute<std::string>(name).value_or(otherwise);
  }
  /// The position of a text attribute among its possible values, as an enumerator. The first is the
  /// default.
  template <class Enum>
  Enum choice(std::string_view name, const std::vector<std::string>& values) {
    const std::string given = text(name, values.front());
    const auto found = std::ranges::find(values, given);
    if (found == values.end())
      fail("attribute '{}' is {}, which is none of {}", name, in_quotes(given),
           fmt::join(values, ", "));
    return static_cast<Enum>(found - values.begin());
  }
  bool flag(std::string_view name, bool otherwise = false) {
    return integer(name, otherwise ? 1 : 0) != 0;
  }
  /// For an attribute that has no bearing on inference with the supported types.
  void ignore(std::string_view name) { attributes_read_.emplace(name); }

  void check_all_was_read() const;

 private:
  std::string input_label(size_t i) const;

  const onnx::NodeProto& proto_;
  std::vector<std::optional<OnnxValue>> inputs_;
  Context context_;
  size_t inputs_read_ = 0;
  std::set<std::string> attributes_read_;
};

}  // namespace ingot
