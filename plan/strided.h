#pragma once

#include <optional>

#include "plan/access.h"

namespace ingot {

/// Which of a tensor's axes each of a kernel's three indices runs over.
struct AxisGroups {
  Axes batches, rows, columns;
};

/// Where the elements of a value lie in a buffer.
struct Strided {
  BufferId buffer;
  DType dtype;
  Dim offset;
  Shape shape, strides;

  static Strided dense(BufferId buffer, const Type& type);

  int rank() const { return static_cast<int>(shape.size()); }
  bool is_dense() const;
  /// Whether both name the same elements.
  bool same_place(const Strided& other) const;

  Strided transposed(const Axes& order) const;
  Strided sliced(int axis, const Dim& start, const Dim& count, int64_t step = 1) const;
  Strided broadcast_to(const Shape& target) const;
  /// With a new axis of size 1.
  Strided unsqueezed(int axis) const;
  /// Nothing if no strides can express it.
  std::optional<Strided> reshaped(const Shape& target) const;

  IndexMap index_map(const Axes& axes) const;
  Access access(const AxisGroups& groups) const;
};

/// Without the axes of size 1, and with neighbours merged where they can be.
IndexMap map_over(const std::vector<IndexMap::Axis>& axes);

}  // namespace ingot
