#pragma once

#include "ops/score_parts.h"
#include "plan/task_parts.h"

namespace ingot {

/// sink(i, m, e) takes the sum over n of weight(i, m, n) * v(i, n, e). The weights are the softmax
/// over n of `scores`, whose inputs are the sum over d of q(i, m, d) * k(i, n, d), and then
/// score_operands(i, m, n). Only the maps of i may be split.
struct AttentionTask {
  Dim batch, m, n;
  int64_t key_depth, value_depth;  ///< The sizes of d and e.
  Access q, k, v;
  ScalarProgram scores;
  std::vector<Access> score_operands;
  bool zeroes_nan;  ///< See `Attention`.
  Sink sink;
  ScoreParts parts;
  int64_t group = 1;  ///< So many neighbouring rows are heads of one query.

  /// The heads that share their keys and values become rows, whose maps are then split too.
  AttentionTask with_groups_as_rows() const;

  static std::optional<AttentionTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const;
  Cost cost() const;
};

}  // namespace ingot
