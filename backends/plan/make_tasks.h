// From an op and the places of its tensors to the index space of a kernel.
#pragma once

#include "backends/plan/abilities.h"

namespace ingot {

using Places = std::span<const Strided>;

/// For any op but the leaves, the views and concat.
Task make_task(Value node, const std::vector<Strided>& operands, const Strided& result,
               const Abilities& abilities);

/// The inputs broadcast to the output.
MapTask make_map(const ScalarProgram& program, const std::vector<Strided>& inputs,
                 const Strided& output, const Abilities& abilities);

// The families that have their own file. Each gives nothing for an op that is not its own.
std::optional<Task> make_row_task(Value node, Places operands, const Strided& result);
std::optional<Task> make_scan_task(Value node, Places operands, const Strided& result);
std::optional<Task> make_window_task(Value node, Places operands, const Strided& result);

inline Dim size_at(const Shape& shape, const Axes& axes) {
  return element_count(dims_at(shape, axes));
}
/// The places, each broadcast to `shape`.
std::vector<Access> accesses(Places places, const Shape& shape, const AxisGroups& groups);
Sink make_sink(const Epilogue& epilogue, Places operands, const Strided& result,
               const AxisGroups& groups);

}  // namespace ingot
