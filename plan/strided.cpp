#include "plan/strided.h"

#include <ranges>

namespace ingot {

Strided Strided::dense(BufferId buffer, const Type& type) {
  Shape strides(type.rank(), 1);
  for (int axis = type.rank() - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * type.shape[axis];
  return {buffer, type.dtype, 0, type.shape, strides};
}

bool Strided::is_dense() const { return index_map(axis_range(0, rank())).is_dense(); }

bool Strided::same_place(const Strided& other) const {
  return buffer == other.buffer && offset == other.offset &&
         std::ranges::all_of(axis_range(0, rank()), [&](int axis) {
           return shape[axis] == 1 || strides[axis] == other.strides[axis];
         });
}

Strided Strided::transposed(const Axes& order) const {
  return {buffer, dtype, offset, dims_at(shape, order), dims_at(strides, order)};
}

Strided Strided::sliced(int axis, const Dim& start, const Dim& count, int64_t step) const {
  Strided result = *this;
  result.offset += start * strides[axis];
  result.shape[axis] = count;
  result.strides[axis] *= step;
  return result;
}

Strided Strided::broadcast_to(const Shape& target) const {
  const int added = static_cast<int>(target.size()) - rank();
  Strided result{buffer, dtype, offset, target, joined(Shape(added, 0), strides)};
  for (int axis = 0; axis < rank(); ++axis) {
    // A size that is not the target's by formula may still be so at run time, or be 1.
    const Dim is_above_one = min(max(shape[axis] - 1, 0), 1);
    if (shape[axis] != target[added + axis]) result.strides[added + axis] *= is_above_one;
  }
  return result;
}

Strided Strided::unsqueezed(int axis) const {
  Strided result = *this;
  result.shape.insert(result.shape.begin() + axis, 1);
  result.strides.insert(result.strides.begin() + axis, 0);
  return result;
}

std::optional<Strided> Strided::reshaped(const Shape& target) const {
  Strided result = dense(buffer, {dtype, target});
  result.offset = offset;
  const IndexMap runs = index_map(axis_range(0, rank()));
  if (runs.is_linear()) {
    for (Dim& stride : result.strides) stride *= runs.axes.empty() ? 1 : runs.stride();
    return result;
  }
  // Each run of evenly spaced elements must be covered by whole axes of the target.
  int axis = result.rank();
  for (const IndexMap::Axis& run : std::views::reverse(runs.axes)) {
    for (Dim covered = 1; covered != run.size; covered *= target[axis]) {
      if (--axis < 0) return std::nullopt;
      result.strides[axis] = run.stride * covered;
    }
  }
  return result;
}

IndexMap Strided::index_map(const Axes& axes) const {
  IndexMap map;
  for (const int axis : axes) {
    if (shape[axis] == 0) return {};
    if (shape[axis] == 1) continue;
    if (!map.axes.empty() && map.stride() == strides[axis] * shape[axis]) {
      map.axes.back() = {map.axes.back().size * shape[axis], strides[axis]};
    } else {
      map.axes.push_back({shape[axis], strides[axis]});
    }
  }
  return map;
}

Access Strided::access(const AxisGroups& groups) const {
  return {buffer,
          dtype,
          offset,
          index_map(groups.batches),
          index_map(groups.rows),
          index_map(groups.columns)};
}

IndexMap map_over(const std::vector<IndexMap::Axis>& axes) {
  Strided place{};
  for (const auto& [size, stride] : axes) {
    place.shape.push_back(size);
    place.strides.push_back(stride);
  }
  return place.index_map(axis_range(0, place.rank()));
}

}  // namespace ingot
