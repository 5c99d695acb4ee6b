// Builders of branches, loops, and sizes that depend on data.
#pragma once

#include "graph/control.h"

namespace ingot {

/// One integer or boolean as a size. A run fails if it lies outside the range.
Dim read_size(Value number, Range range = {});
inline Dim read_condition(Value flag) { return read_size(flag, {0, 1}); }

/// A number that differs each time that a run comes by.
Dim draw_seed(Graph& graph);

/// What is added while this lives belongs to the branch in which the condition is 1.
class Branch {
 public:
  Branch(Graph& graph, const Dim& condition) : graph_(graph), outer_(graph.conditions()) {
    graph.set_conditions(joined(outer_, {condition}));
  }
  Branch(const Branch&) = delete;
  Branch& operator=(const Branch&) = delete;
  ~Branch() { graph_.set_conditions(outer_); }

 private:
  Graph& graph_;
  Shape outer_;
};

/// Joins two branches. Their sizes may differ.
Value choose(const Dim& condition, Value if_true, Value if_false);

/// What is added between the constructor and `finish` is the body. Of the values before it, it may
/// read only constants, and those that it is handed.
class LoopBuilder {
 public:
  /// The number of a carried value, and an axis of it whose size may change from turn to turn.
  using ChangingAxes = std::set<std::pair<size_t, int>>;

  LoopBuilder(Graph& graph, const Dim& limit, const std::vector<Value>& carried,
              const std::vector<Value>& read, const ChangingAxes& changing = {});

  const Dim& turn() const { return start_.as<LoopStart>()->turn; }
  Value carried(size_t i) const { return values_.at(i); }
  Value read(size_t i) const { return values_.at(start_.as<LoopStart>()->carried + i); }
  /// This turn's position along an axis of what the body reads, without that axis.
  Value step_of(size_t read, int axis = 0, bool backward = false) const;

  /// Returns the last carried values, and then for each of `stacked` all its values along a new
  /// first axis.
  std::vector<Value> finish(std::vector<Value> next, const std::vector<Value>& stacked,
                            const Dim& goes_on = 1);

 private:
  Dim size_after(const Dim& inside);
  Dim steady_size(const Dim& size);

  Graph& graph_;
  size_t outer_definitions_, outer_dims_, outer_checks_;
  Value start_;
  std::vector<Value> values_;
  std::vector<LoopEnd::Size> sizes_;
};

/// The same elements in a shape that must turn out equal.
Value with_shape(Value x, const Shape& shape, std::string_view what);

}  // namespace ingot
