// The tasks that put elements in order.
#pragma once

#include "ops/suppression.h"
#include "ops/top_k.h"
#include "plan/task_parts.h"

namespace ingot {

/// output(0, row, r) is the column of the element of rank r in input(0, row, ...).
struct TopKTask {
  Dim rows, length, k;
  bool largest;
  Access input, output;

  static std::optional<TopKTask> from(const PlacedNode& placed) {
    const auto* op = placed.node.as<TopIndices>();
    if (!op) return std::nullopt;
    const AxisGroups groups = as_matrix(placed.result.rank());
    return TopKTask{
        placed.size(groups.rows),          placed.operands[0].shape.back(), op->k, op->largest,
        placed.operands[0].access(groups), placed.result.access(groups)};
  }
  std::vector<Access> inputs() const { return {input}; }
  Cost cost() const { return {rows * length, distinct_bytes(input) + distinct_bytes(output)}; }
};

/// The three axes of each tensor of `Suppression` are its batches, rows and columns.
struct SuppressionTask {
  Dim batch, classes, count, most;
  Access boxes, scores, most_overlap, least_score, output;

  static std::optional<SuppressionTask> from(const PlacedNode& placed) {
    const auto& [node, operands, result, forms] = placed;
    if (!node.as<Suppression>()) return std::nullopt;
    const AxisGroups groups{{0}, {1}, {2}};
    return SuppressionTask{result.shape[0],
                           result.shape[1],
                           operands[1].shape[2],
                           result.shape[2],
                           operands[0].access(groups),
                           operands[1].access(groups),
                           operands[2].access({}),
                           operands[3].access({}),
                           result.access(groups)};
  }
  std::vector<Access> inputs() const { return {boxes, scores, most_overlap, least_score}; }
  Cost cost() const {
    return {batch * classes * count, distinct_bytes(inputs()) + distinct_bytes(output)};
  }
};

}  // namespace ingot
