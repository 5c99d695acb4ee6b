#pragma once

#include "graph/op.h"

namespace ingot {

/// The ranges of one graph's dimensions, which narrow while it is built. A graph in which they did
/// holds formulas that were made too early, so it only serves to find the ranges for the next.
class ImpliedRanges {
 public:
  /// Starts from `ranges`, and narrows them in place.
  explicit ImpliedRanges(DimRanges& ranges) : ranges_(ranges) {}

  Dim dim(Graph& graph, const std::string& name);
  /// Drops the smallest and the largest sizes for which `check` fails whatever the others are, as
  /// past the end of a position table. With those gone, `min(seq, 512)` is just `seq`.
  /// A dimension never loses so many that it becomes static.
  void narrow_by(const ShapeCheck& check);
  int narrowings() const { return narrowings_; }

 private:
  DimRanges& ranges_;
  std::map<std::string, Dim> symbols_;
  int narrowings_ = 0;
};

}  // namespace ingot
