// The tasks that normalise rows: softmax, the norms and attention.
#include "backends/plan/make_tasks.h"
#include "ops/attention.h"
#include "ops/group_norm.h"
#include "ops/norm.h"
#include "ops/softmax.h"

namespace ingot {
namespace {

RowTask make_rows(RowTask::Kind kind, double epsilon, const Epilogue& epilogue, Places operands,
                  const Strided& result) {
  const int last = result.rank() - 1;
  const AxisGroups groups{{}, axis_range(0, last), {last}};
  return {kind,
          epsilon,
          size_at(result.shape, groups.rows),
          result.shape[last],
          operands[0].access(groups),
          make_sink(epilogue, operands.subspan(1), result, groups)};
}

GroupNormTask make_group_norm(const GroupNorm& op, Places operands, const Strided& result) {
  const int last = result.rank() - 1;
  const AxisGroups groups{{0}, axis_range(1, last), {last}};
  return {result.shape[0],
          size_at(result.shape, groups.rows),
          result.shape[last].value(),
          op.groups,
          op.epsilon,
          operands[0].access(groups),
          make_sink(op.epilogue, operands.subspan(1), result, groups)};
}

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

}  // namespace

RowTask GroupNormTask::as_rows() const {
  const int64_t group = channels / groups;
  const auto regrouped = [&](Access x) {
    const Dim stride = x.columns.stride();
    x.batches.axes.push_back({groups, stride * group});
    x.rows.axes.push_back({group, stride});
    return Access{x.buffer, x.dtype, x.offset, {}, map_over(x.batches.axes), map_over(x.rows.axes)};
  };
  Sink by_rows{sink.epilogue, {}, regrouped(sink.output)};
  std::ranges::transform(sink.operands, std::back_inserter(by_rows.operands), regrouped);
  return {RowTask::Kind::layer_norm, epsilon, batch * groups, pixels * group,
          regrouped(input),          by_rows};
}

std::optional<Task> make_row_task(Value node, Places operands, const Strided& result) {
  using enum RowTask::Kind;
  if (const auto* op = node.as<Softmax>())
    return make_rows(op->logarithmic ? log_softmax : softmax, 0, op->epilogue, operands, result);
  if (const auto* op = node.as<Norm>())
    return make_rows(op->kind == Norm::Kind::layer ? layer_norm : rms_norm, op->epsilon,
                     op->epilogue, operands, result);
  if (const auto* op = node.as<GroupNorm>()) return make_group_norm(*op, operands, result);
  if (node.as<Attention>()) return make_attention(node, operands, result);
  return std::nullopt;
}

}  // namespace ingot
