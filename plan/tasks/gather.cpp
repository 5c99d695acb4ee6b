#include "plan/tasks/gather.h"

#include "ops/ops.h"

namespace ingot {
namespace {

GatherTask make_gather(int axis, const Strided& data, const Strided& indices,
                       const Strided& result) {
  const int end = axis + indices.rank();
  const AxisGroups groups{axis_range(0, axis), axis_range(axis, end),
                          axis_range(end, result.rank())};
  return {size_at(result.shape, groups.batches),
          element_count(indices.shape),
          size_at(result.shape, groups.columns),
          data.shape[axis],
          data.access({groups.batches, {axis}, axis_range(axis + 1, data.rank())}),
          indices.access({{}, axis_range(0, indices.rank()), {}}),
          result.access(groups)};
}

}  // namespace

std::optional<GatherTask> GatherTask::from(const PlacedNode& placed) {
  const auto& [node, operands, result, forms] = placed;
  if (const auto* op = node.as<Gather>())
    return make_gather(op->axis, operands[0], operands[1], result);
  const auto* op = node.as<GatherElements>();
  if (!op) return std::nullopt;
  const AxisGroups groups = around_axis(op->axis, result.rank());
  return GatherTask{placed.size(groups.batches), placed.size(groups.rows),
                    placed.size(groups.columns), operands[0].shape[op->axis],
                    operands[0].access(groups),  operands[1].access(groups),
                    result.access(groups)};
}

Cost GatherTask::cost() const { return {0, distinct_bytes(indices) + 2 * distinct_bytes(output)}; }

std::optional<MultiGatherTask> MultiGatherTask::from(const PlacedNode& placed) {
  const auto& [node, operands, result, forms] = placed;
  if (!node.as<MultiGather>()) return std::nullopt;
  const AxisGroups matrix{{}, {0}, {1}};
  MultiGatherTask task{result.shape[0], {}, result.access(matrix)};
  for (size_t i = 0; i < operands.size(); i += 2) {
    const Strided& table = operands[i];
    task.lookups.push_back({table.access(matrix), operands[i + 1].access({{}, {}, {0}}),
                            table.shape[0].value(), table.shape[1].value()});
  }
  return task;
}

std::vector<Access> MultiGatherTask::inputs() const {
  std::vector<Access> all;
  for (const Lookup& one : lookups) all.insert(all.end(), {one.table, one.indices});
  return all;
}

Cost MultiGatherTask::cost() const {
  return {0, distinct_bytes(lookups.front().indices) * lookups.size() + 2 * distinct_bytes(output)};
}

std::optional<LookupTask> LookupTask::from(const PlacedNode& placed) {
  const auto* op = placed.node.as<Lookup>();
  if (!op) return std::nullopt;
  const Strided& result = placed.result;
  const AxisGroups groups = as_matrix(result.rank());
  LookupTask task{
      {placed.size(groups.rows), result.shape.back(), {op->program, {}}, result.access(groups)},
      {}};
  Places operands = placed.operands;
  std::vector<Access>& inputs = task.map.source.inputs;
  for (int i = 0; i < op->tables; ++i, operands = operands.subspan(2)) {
    const Strided &table = operands[0], indices = operands[1].unsqueezed(operands[1].rank());
    inputs.push_back(table.access({{}, {0}, {1}}));
    task.tables.push_back({indices.broadcast_to(result.shape).access(groups), table.shape[0]});
  }
  std::ranges::copy(accesses(operands, result.shape, groups), std::back_inserter(inputs));
  return task;
}

std::vector<Access> LookupTask::inputs() const {
  std::vector<Access> all = map.source.inputs;
  for (const Rows& table : tables) all.push_back(table.indices);
  return all;
}

Cost LookupTask::cost() const {
  MapTask read = map;
  Dim index_bytes;
  for (size_t i = 0; i < tables.size(); ++i) {
    read.source.inputs[i].rows = tables[i].indices.rows;  // One row for each distinct index.
    index_bytes += distinct_bytes(tables[i].indices);
  }
  const auto [flops, bytes] = read.cost();
  return {flops, bytes + index_bytes};
}

}  // namespace ingot
