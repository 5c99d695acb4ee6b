#pragma once

#include "plan/task_parts.h"

namespace ingot {

/// output(batch, row, column) = source(batch, row, column). Copies are maps too.
struct MapTask {
  Dim rows, columns;
  Source source;
  Access output;
  Dim batches = 1;  ///< Always 1, unless the backend tiles maps; see `TaskForms`.

  /// The inputs broadcast to the output.
  static MapTask of(const ScalarProgram& program, Places inputs, const Strided& output,
                    const TaskForms& forms);
  static std::optional<MapTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const { return source.inputs; }
  Cost cost() const;
};

}  // namespace ingot
