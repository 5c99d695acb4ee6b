// What the tasks in tasks/ are made with.
#pragma once

#include "plan/strided.h"

namespace ingot {

using Places = std::span<const Strided>;

/// The forms of tasks that a backend takes beyond those that all do.
struct TaskForms {
  /// Maps with batches, whose rows are the axis along which a transposed input runs.
  bool tiles_maps = false;
  /// Products of integers. Otherwise they are reductions.
  bool multiplies_integers = false;
  /// Products with A and B exchanged, where the result runs down its rows.
  bool turns_products = false;
};

/// A node, and where its tensors lie.
struct PlacedNode {
  Value node;
  Places operands;
  Strided result;
  TaskForms forms;

  /// The op's epilogue, which stores to the result.
  Sink sink(const AxisGroups& groups) const;
  /// Of the result, along these axes.
  Dim size(const Axes& axes) const;
};

struct Cost {
  Dim flops;  ///< Two per multiply-add, and one per call in a scalar program.
  Dim bytes;  ///< The least traffic: each distinct element read or written once.
};

inline Dim size_at(const Shape& shape, const Axes& axes) {
  return element_count(dims_at(shape, axes));
}

/// The last axis makes the columns, and all others the rows.
inline AxisGroups as_matrix(int rank) { return {{}, axis_range(0, rank - 1), {rank - 1}}; }
/// The first axis makes the batches, the spatial ones the rows, and the channels the columns.
inline AxisGroups as_images(int rank) { return {{0}, axis_range(1, rank - 1), {rank - 1}}; }
/// One axis makes the rows.
inline AxisGroups around_axis(int axis, int rank) {
  return {axis_range(0, axis), {axis}, axis_range(axis + 1, rank)};
}

/// The longest tail of `axes` that is linear in every place.
Axes linear_tail(Axes axes, Places places);
/// The last axis among `axes` along which the place is dense.
std::optional<int> dense_axis(const Strided& place, const Axes& axes);

/// The places, each broadcast to `shape`.
std::vector<Access> accesses(Places places, const Shape& shape, const AxisGroups& groups);
Sink make_sink(const Epilogue& epilogue, Places operands, const Strided& result,
               const AxisGroups& groups);

Dim distinct_bytes(const Access& access);
Dim distinct_bytes(const std::vector<Access>& accesses);
Dim distinct_bytes(const Sink& sink);
Dim call_count(const ScalarProgram& program);

}  // namespace ingot
