#include "plan/tasks/attention.h"

#include "ops/attention.h"
#include "plan/tasks/rows.h"

namespace ingot {
namespace {

AttentionTask make_attention(Value node, Places operands, const Strided& result) {
  const Attention& op = *node.as<Attention>();
  const int row = result.rank() - 2;
  const AxisGroups groups{axis_range(0, row), {row}, {row + 1}};
  const Shape leading = dims_at(result.shape, groups.batches);
  const auto matrices = [&](const Strided& x) {
    return x.broadcast_to(joined(leading, dims_between(x.shape, x.rank() - 2, x.rank())))
        .access(groups);
  };
  const Strided &q = operands[0], &k = operands[1], &v = operands[2];
  const Dim m = result.shape[row], n = k.shape[k.rank() - 2];
  const Places others = operands.subspan(3);
  const size_t for_scores = op.scores.input_count() - 1;
  return {element_count(leading),
          m,
          n,
          q.shape.back().value(),
          v.shape.back().value(),
          matrices(q),
          matrices(k),
          matrices(v),
          op.scores,
          accesses(others.first(for_scores), joined(leading, {m, n}), groups),
          op.zeroes_nan,
          make_sink(op.epilogue, others.subspan(for_scores), result, groups),
          score_parts(node)};
}

/// Moves the innermost `group` batches into the rows. False if no axis holds them.
bool move_group_to_rows(Access& x, int64_t group) {
  std::vector<IndexMap::Axis>& batches = x.batches.axes;
  const std::optional<Dim> groups =
      batches.empty() ? std::nullopt : exact_div(batches.back().size, group);
  if (!groups) return false;
  const Dim stride = batches.back().stride;
  batches.back() = {*groups, stride * group};
  x.batches = map_over(batches);
  x.rows.axes.push_back({group, stride});
  x.rows = map_over(x.rows.axes);
  return true;
}

}  // namespace

AttentionTask AttentionTask::with_groups_as_rows() const {
  if (k.batches.axes.empty() || v.batches.axes.empty()) return *this;
  const IndexMap::Axis& shared = k.batches.axes.back();
  if (shared.stride != 0 || !shared.size.is_static() || v.batches.axes.back() != shared)
    return *this;
  AttentionTask task = *this;
  task.group = shared.size.value();
  std::vector<Access*> by_query{&task.q, &task.sink.output};
  for (std::vector<Access>* operands : {&task.score_operands, &task.sink.operands}) {
    for (Access& operand : *operands) by_query.push_back(&operand);
  }
  if (!std::ranges::all_of(by_query, [&](Access* x) { return move_group_to_rows(*x, task.group); }))
    return *this;
  task.k.batches.axes.pop_back();
  task.v.batches.axes.pop_back();
  task.batch = floor_div(batch, task.group);
  task.m = m * task.group;
  return task;
}

std::optional<AttentionTask> AttentionTask::from(const PlacedNode& placed) {
  if (!placed.node.as<Attention>()) return std::nullopt;
  return make_attention(placed.node, placed.operands, placed.result);
}

std::vector<Access> AttentionTask::inputs() const {
  std::vector<Access> all = score_operands;
  all.insert(all.end(), {q, k, v});
  return all;
}

Cost AttentionTask::cost() const {
  const Dim per_score =
      2 * (key_depth + value_depth) + call_count(scores) + RowTask::flops_per_element;
  return {batch * m * (n * per_score + value_depth * call_count(sink.epilogue)),
          distinct_bytes({q, k, v}) + distinct_bytes(score_operands) + distinct_bytes(sink)};
}

}  // namespace ingot
