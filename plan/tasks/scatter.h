#pragma once

#include "ops/scatter.h"
#include "plan/task_parts.h"

namespace ingot {

/// output(i, indices(i, j, column), column) takes updates(i, j, column), in the order of j. The
/// output has `limit` rows, and holds the data already.
struct ScatterTask {
  Dim outer, count, inner, limit;
  ScalarProgram combine;  ///< See `Scatter::program`.
  Access indices, updates, output;

  static std::optional<ScatterTask> from(const PlacedNode& placed) {
    const auto& [node, operands, result, forms] = placed;
    const auto* op = node.as<Scatter>();
    if (!op) return std::nullopt;
    const AxisGroups groups = around_axis(op->axis, result.rank());
    return ScatterTask{placed.size(groups.batches), operands[1].shape[op->axis],
                       placed.size(groups.columns), result.shape[op->axis],
                       op->program(result.dtype),   operands[1].access(groups),
                       operands[2].access(groups),  result.access(groups)};
  }
  std::vector<Access> inputs() const { return {indices, updates}; }
  Cost cost() const {
    return {outer * count * inner * call_count(combine),
            distinct_bytes(indices) + 2 * distinct_bytes(updates)};
  }
};

}  // namespace ingot
