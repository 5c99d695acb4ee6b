#include "plan/tasks/map.h"

#include "ops/elementwise.h"

namespace ingot {
namespace {

/// If an input runs across the columns, the rows become the axes along which it does run.
AxisGroups turned_groups(const AxisGroups& groups, Places places) {
  for (const Strided& input : places.subspan(1)) {
    const IndexMap columns = input.index_map(groups.columns);
    const std::optional<int> dense = dense_axis(input, groups.rows);
    if (!dense || columns.is_dense() || columns.is_constant()) continue;
    const Axes rows = linear_tail(axis_range(0, *dense + 1), places);
    return {other_axes(rows, static_cast<int>(groups.rows.size())), rows, groups.columns};
  }
  return groups;
}

}  // namespace

MapTask MapTask::of(const ScalarProgram& program, Places inputs, const Strided& output,
                    const TaskForms& forms) {
  std::vector<Strided> places{output};
  for (const Strided& input : inputs) places.push_back(input.broadcast_to(output.shape));
  const Axes columns = linear_tail(axis_range(0, output.rank()), places);
  AxisGroups groups{{}, other_axes(columns, output.rank()), columns};
  if (forms.tiles_maps) groups = turned_groups(groups, places);
  return {size_at(output.shape, groups.rows),
          size_at(output.shape, columns),
          {program, accesses(inputs, output.shape, groups)},
          output.access(groups),
          size_at(output.shape, groups.batches)};
}

std::optional<MapTask> MapTask::from(const PlacedNode& placed) {
  const auto* op = placed.node.as<Elementwise>();
  if (!op) return std::nullopt;
  return of(op->program, placed.operands, placed.result, placed.forms);
}

Cost MapTask::cost() const {
  return {batches * rows * columns * call_count(source.program),
          distinct_bytes(source.inputs) + distinct_bytes(output)};
}

}  // namespace ingot
