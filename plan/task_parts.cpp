#include "plan/task_parts.h"

#include <ranges>

namespace ingot {

Sink PlacedNode::sink(const AxisGroups& groups) const {
  return make_sink(*node.op().epilogue(), operands.last(node.op().epilogue_operand_count()), result,
                   groups);
}

Dim PlacedNode::size(const Axes& axes) const { return size_at(result.shape, axes); }

Axes linear_tail(Axes axes, Places places) {
  const auto is_linear = [&](const Strided& place) { return place.index_map(axes).is_linear(); };
  while (!std::ranges::all_of(places, is_linear)) axes.erase(axes.begin());
  return axes;
}

std::optional<int> dense_axis(const Strided& place, const Axes& axes) {
  for (const int axis : std::views::reverse(axes)) {
    if (place.strides[axis] == 1 && place.shape[axis] != 1) return axis;
  }
  return std::nullopt;
}

std::vector<Access> accesses(Places places, const Shape& shape, const AxisGroups& groups) {
  std::vector<Access> result;
  for (const Strided& place : places) result.push_back(place.broadcast_to(shape).access(groups));
  return result;
}

Sink make_sink(const Epilogue& epilogue, Places operands, const Strided& result,
               const AxisGroups& groups) {
  return {epilogue.empty() ? ScalarProgram::identity(result.dtype) : epilogue,
          accesses(operands, result.shape, groups), result.access(groups)};
}

Dim distinct_bytes(const Access& access) {
  Dim bytes = size_of(access.dtype);
  for (const IndexMap* map : {&access.batches, &access.rows, &access.columns}) {
    for (const IndexMap::Axis& axis : map->axes) bytes *= axis.stride == 0 ? 1 : axis.size;
  }
  return bytes;
}

Dim distinct_bytes(const std::vector<Access>& accesses) {
  Dim bytes;
  for (const Access& access : accesses) bytes += distinct_bytes(access);
  return bytes;
}

Dim distinct_bytes(const Sink& sink) {
  return distinct_bytes(sink.operands) + distinct_bytes(sink.output);
}

Dim call_count(const ScalarProgram& program) {
  return std::ranges::count(program.instructions(), Instruction::Kind::call, &Instruction::kind);
}

}  // namespace ingot
