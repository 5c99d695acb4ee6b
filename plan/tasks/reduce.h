#pragma once

#include "ops/arg_reduce.h"
#include "ops/reduce.h"
#include "plan/task_parts.h"

namespace ingot {

/// The index space of a reduction, turned so that columns run along memory where they can.
struct ReductionSpace {
  /// If set, result(0, 0, i) folds source(0, i, k) over k, and `inner` is 1.
  /// If not, result(i, 0, j) folds source(i, k, j) over k.
  bool along_rows;
  Dim outer, length, inner;  ///< The sizes of i, k and j.
};

/// Also dot and gemv, whose source is a product.
struct ReduceTask {
  Reduce::Kind kind;
  ReductionSpace space;
  Source source;
  Sink sink;

  static std::optional<ReduceTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const { return source.inputs; }
  Cost cost() const;
};

struct ArgReduceTask {
  ArgReduce::Kind kind;
  bool last_wins;
  ReductionSpace space;
  Access input, output;

  static std::optional<ArgReduceTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const { return {input}; }
  Cost cost() const;
};

}  // namespace ingot
