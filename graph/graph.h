#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/tensor.h"

namespace ingot {

class Graph;
struct GraphStorage;
// For those who include op.h.
class Op;
class Validity;
struct Comparison;
struct ShapeCheck;

/// A node of a graph, and the one tensor that it computes. Valid while its graph lives.
class Value {
 public:
  Value() = default;

  const Type& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int rank() const { return type().rank(); }
  /// A negative axis counts from the end.
  const Dim& size(int64_t axis) const { return shape()[normalize_axis(axis, rank())]; }

  Graph& graph() const;
  /// Unique in its graph; a later node has a larger one.
  int id() const { return id_; }
  const Op& op() const;
  /// Null unless the node's op is a `T`.
  template <class T>
  const T* as() const;
  /// Whether it is known before a run.
  bool is_constant() const;
  /// The elements of a constant, if they are at hand and code may depend on them. So it is null for
  /// a weight that can be replaced, and for one that is computed only as it is written.
  const Tensor* constant() const;

  std::vector<Value> operands() const;
  Value operand(size_t i) const { return operands().at(i); }
  std::vector<Type> operand_types() const;
  /// The nodes that read this one, each once.
  std::vector<Value> users() const;
  bool is_output() const;
  /// Whether exactly one node reads this one, and it is no output.
  bool has_one_user() const { return !is_output() && users().size() == 1; }
  /// The names of the source model's nodes that this one stands for.
  const std::vector<std::string>& origins() const;

  bool operator==(const Value&) const = default;

 private:
  friend class Graph;
  Value(GraphStorage* storage, int id) : storage_(storage), id_(id) {}
  GraphStorage& storage() const;

  GraphStorage* storage_ = nullptr;
  int id_ = -1;
};

/// How a message names a node: `node 'fc1'`.
std::string node_label(Value node);

struct NamedValue {
  std::string name;
  Value value;
};

/// An input of integers that decides shapes. The graph is built for one value, which runs check.
struct PinnedInput {
  std::string name;
  Extents elements;

  /// For a run that gives another.
  std::string message() const;
};

/// An output that becomes an input of the next run. Both are names.
struct StateLink {
  std::string input, output;
  /// What it is kept in between runs, if it is a cache of attention. By default its own type.
  std::optional<DType> cache_type{};
};

/// A constant that has a name.
struct Weight {
  Tensor value;
  /// Code depends on its values, so an artifact cannot take others.
  bool is_fixed;
};

/// A dataflow graph. Each node is checked as it is added, so a mistake throws where it is made.
class Graph {
 public:
  Graph();
  /// Values of `other` stay with `other`.
  Graph(const Graph& other);
  /// Values of `other` move along.
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph other) noexcept;
  ~Graph();

  /// The dynamic dimension of this name. Its range is set by the first call.
  Dim dim(const std::string& name);
  Dim dim(const std::string& name, Range range);
  /// Each size is a number or a result of `dim`.
  Value input(const std::string& name, Shape shape, DType dtype = DType::f32);
  Value constant(Tensor value);
  /// A constant that a replaceable artifact knows by this name.
  Value weight(const std::string& name, Tensor value);
  void output(const std::string& name, Value value);
  /// The context keeps that output as this input of its next run, and both leave the signature.
  void state(const std::string& input, const std::string& output);

  Value add(Op op, const std::vector<Value>& operands);
  /// Throws the reason, or keeps the checks for the entry of each run.
  void require(const Validity& validity);
  /// The checks from that number on also pass where `excuse` holds, or are not made at all.
  void excuse_checks(size_t first, const Comparison& excuse);
  void drop_checks(size_t first);
  /// The origins of the nodes that are added from now on. With none, a node is its own origin.
  void set_origins(std::vector<std::string> origins);

  /// The model calls this an input but has a value for it, which the graph holds as a constant.
  void add_constant_input(const std::string& name);
  void pin_input(PinnedInput pinned);
  void set_cache_type(DType dtype);
  void fix_weight(const std::string& name);
  /// Notes a node or an output of the model's file, with a hash of all in it but weights' values.
  void add_file_part(std::string label, std::string hash);
  /// A dimension that a node gives its value during a run; see graph/control.h.
  Dim late_dim(std::string_view stem, Range range = {});
  /// Such a node runs although no other reads it, and before all that is added after it.
  void add_definition(Value node);
  /// Returns those from that number on, which their new user must keep in order.
  std::vector<Value> take_definitions(size_t first);
  /// The sizes, 0 or 1, that are 1 in the branch that is being built. Checks hold only there.
  void set_conditions(Shape conditions);
  /// Returns the outputs, and leaves none. Their nodes stay until `erase_unused`.
  std::vector<NamedValue> take_outputs();

  const std::vector<std::string>& constant_inputs() const;
  const std::vector<PinnedInput>& pinned_inputs() const;
  /// Also those that no node reads any more.
  const std::map<std::string, Weight>& weights() const;
  /// Labels and hashes. Two files with the same hashes differ only in their weights.
  const std::vector<std::pair<std::string, std::string>>& file_parts() const;
  /// Those of the states come last, in their order.
  std::vector<NamedValue> inputs() const;
  std::vector<NamedValue> outputs() const;
  const std::vector<StateLink>& states() const;
  const DimRanges& dims() const;
  /// In the order in which a run defines them.
  const Shape& late_dims() const;
  size_t definition_count() const;
  const Shape& conditions() const;
  const std::vector<ShapeCheck>& checks() const;
  /// The inputs and all that the outputs need, each after its operands.
  std::vector<Value> nodes() const;

  /// Makes the users of `old` read `replacement`. The nodes that this leaves unused are erased,
  /// and `replacement` takes over their origins.
  void replace(Value old, Value replacement);
  /// Erases the nodes that no output needs.
  void erase_unused();
  bool is_erased(Value value) const;

 private:
  void check_owns(Value value) const;

  std::unique_ptr<GraphStorage> storage_;
};

}  // namespace ingot
