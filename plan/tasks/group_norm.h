#pragma once

#include "ops/group_norm.h"
#include "plan/tasks/rows.h"

namespace ingot {

/// sink(i, pixel, c) takes input(i, pixel, c), normalised over the image's pixels and the channels
/// of c's group. The maps of c are linear.
struct GroupNormTask {
  Dim batch, pixels;
  int64_t channels, groups;
  double epsilon;
  Access input;
  Sink sink;

  static std::optional<GroupNormTask> from(const PlacedNode& placed) {
    const auto* op = placed.node.as<GroupNorm>();
    if (!op) return std::nullopt;
    const AxisGroups images = as_images(placed.result.rank());
    return GroupNormTask{placed.size(images.batches),
                         placed.size(images.rows),
                         placed.size(images.columns).value(),
                         op->groups,
                         op->epsilon,
                         placed.operands[0].access(images),
                         placed.sink(images)};
  }

  std::vector<Access> inputs() const { return {input}; }
  Cost cost() const { return as_rows().cost(); }

  /// The same work, with a row for each group of each image.
  RowTask as_rows() const {
    const int64_t group = channels / groups;
    const auto regrouped = [&](Access x) {
      const Dim stride = x.columns.stride();
      x.batches.axes.push_back({groups, stride * group});
      x.rows.axes.push_back({group, stride});
      return Access{
          x.buffer, x.dtype, x.offset, {}, map_over(x.batches.axes), map_over(x.rows.axes)};
    };
    Sink by_rows{sink.epilogue, {}, regrouped(sink.output)};
    std::ranges::transform(sink.operands, std::back_inserter(by_rows.operands), regrouped);
    return {RowTask::Kind::layer_norm, epsilon, batch * groups, pixels * group,
            regrouped(input),          by_rows};
  }
};

}  // namespace ingot
