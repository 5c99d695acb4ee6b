#pragma once

#include <unordered_map>

#include "graph/control.h"

namespace ingot {

/// When a node runs.
struct Region {
  Shape conditions{};  ///< Only where all of them are 1.
  int loop = -1;       ///< The id of the start of the innermost loop around it.
  int epoch = 0;       ///< How many nodes before it give values to late dimensions.

  /// Positive where it runs.
  Dim guard() const;
  Region where(const Dim& condition) const;
  /// Whether both run equally often.
  bool runs_with(const Region& other) const;
  bool operator==(const Region& other) const { return epoch == other.epoch && runs_with(other); }
};

/// A node runs under the conditions that all its users have in common.
class Regions {
 public:
  explicit Regions(const Graph& graph);

  const Region& of(Value node) const;

 private:
  std::unordered_map<int, Region> regions_;
};

}  // namespace ingot
