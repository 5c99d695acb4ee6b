#include "backends/cuda/vectors.h"

#include <bit>

namespace ingot::cuda {

int covering(const Dim& size, int least, int most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(size.range().max, least, most))));
}

int widest_vector(const std::vector<Access>& accesses) {
  constexpr int64_t most_lanes = 8;
  int64_t width = 1;
  for (const Access& access : accesses) {
    if (access.columns.stride() == 1)
      width = std::max(width, std::min(rt::vector_bytes / size_of(access.dtype), most_lanes));
  }
  return static_cast<int>(width);
}

int aligned_vector(const Dim& columns, const std::vector<Access>& accesses) {
  int width = std::min(widest_vector(accesses), covering(columns, 1, rt::vector_bytes));
  const auto must_divide = [&](const Dim& size) {
    while (size.is_static() && size.value() % width != 0) width /= 2;
  };
  for (const Access& access : accesses) {
    if (access.columns.stride() != 1) continue;
    must_divide(access.offset);
    for (const IndexMap* map : {&access.batches, &access.rows}) {
      for (const IndexMap::Axis& axis : map->axes) must_divide(axis.stride);
    }
  }
  return width;
}

bool may_have_vectors(const Dim& columns, const Access& access) {
  const int64_t width = rt::vector_bytes / size_of(access.dtype);
  return aligned_vector(columns, {access}) == width &&
         (!columns.is_static() || columns.value() % width == 0);
}

rt::SweepConfig choose_sweep(const Dim& columns, const std::vector<Access>& accesses) {
  constexpr int rows_in_sector = 16;
  const int width = aligned_vector(columns, accesses);
  const bool has_transposed = std::ranges::any_of(accesses, [](const Access& access) {
    const Dim stride = access.columns.stride();
    return access.rows.stride() == 1 && stride != 0 && stride != 1;
  });
  return {.width = width,
          .unroll = std::max(4 / width, 1),
          .row_group = has_transposed ? rows_in_sector : 1};
}

}  // namespace ingot::cuda
