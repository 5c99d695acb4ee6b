#include "runtime/cuda/map_rows.h"

#include <string.h>

#include "runtime/cuda/gpu.h"

namespace ingot::rt {
namespace {

constexpr Index element_bytes = 2, vector_bytes = 16, vector = vector_bytes / element_bytes;
constexpr uint32_t panel_columns = 64;

/// The sizes and the strides of a tensor, from its dense axis outward, as the driver takes them.
template <int rank>
struct TensorLayout {
  uint64_t sizes[rank] = {}, strides[rank - 1] = {};
  bool suits_engine;

  TensorLayout(const void* data, const Index (&counts)[rank], const Index (&pitches)[rank - 1])
      : suits_engine(reinterpret_cast<uintptr_t>(data) % vector_bytes == 0) {
    for (int i = 0; i < rank; ++i) {
      sizes[i] = counts[i];
      suits_engine &= counts[i] > 0 && counts[i] <= INT32_MAX / 2;
      if (i == 0) continue;
      const Index bytes = counts[i] == 1 ? vector_bytes : pitches[i - 1] * element_bytes;
      strides[i - 1] = bytes;
      suits_engine &= bytes > 0 && bytes % vector_bytes == 0;
    }
  }
};

RowMap blank_map() {
  RowMap map;
  memset(&map, 0, sizeof map);  // Its padding too, since graphs compare their arguments.
  return map;
}

template <int rank>
RowMap map_tiles(Executor& executor, const void* data, const TensorLayout<rank>& layout,
                 const uint32_t (&box)[rank], int swizzle, Index stride_bits) {
  constexpr uint32_t steps[] = {1, 1, 1, 1};
  RowMap map = blank_map();
  map.is_valid =
      layout.suits_engine && stride_bits >= 0 && stride_bits % vector == 0 &&
      device_of(executor).driver.cuTensorMapEncodeTiled(
          map.description, cuda::elements_of_16_bits, rank, data, layout.sizes, layout.strides, box,
          steps, 0, swizzle, cuda::fetch_256_bytes, 0) == cuda::success;
  return map;
}

}  // namespace

RowMap map_rows(Executor& executor, const void* data, Index rows, Index columns, Index pitch,
                int tile_rows, Index reach, Index stride_bits) {
  const TensorLayout<3> layout(data, {columns, rows, reach / vector + 1}, {pitch, vector});
  const uint32_t box[] = {panel_columns, static_cast<uint32_t>(tile_rows), 1};
  return map_tiles(executor, data, layout, box, cuda::swizzle_of_128_bytes, stride_bits);
}

RowMap map_boxes(Executor& executor, const void* data, Index rows, Index columns, Index pitch,
                 int tile_columns, Index reach, Index stride_bits) {
  const TensorLayout<4> layout(data,
                               {outbox_columns, rows, columns / outbox_columns, reach / vector + 1},
                               {pitch, outbox_columns, vector});
  const uint32_t box[] = {outbox_columns, outbox_rows,
                          static_cast<uint32_t>(tile_columns / outbox_columns), 1};
  return map_tiles(executor, data, layout, box, cuda::no_swizzle, stride_bits);
}

RowMap map_patches(Executor& executor, const void* data, Index images, Index image_pitch,
                   MappedAxis y, MappedAxis x, Index channels, int tile_rows) {
  // Drivers up to CUDA 13.1 describe smaller tensors wrongly.
  constexpr Index least_bytes = 128 << 10, farthest = 127;
  const TensorLayout<4> layout(data, {channels, x.inputs, y.inputs, images},
                               {x.pitch, y.pitch, image_pitch});
  bool suits_engine =
      layout.suits_engine && images * y.inputs * x.inputs * channels * element_bytes >= least_bytes;
  // The corners of the windows lie in the image, once its two ends are moved by these.
  int starts[2], ends[2];
  uint32_t steps[] = {1, 1, 1, 1};
  for (int i = 0; i < 2; ++i) {
    const MappedAxis& axis = i == 0 ? x : y;
    const Index span = Index{axis.taps - 1} * axis.dilation;
    suits_engine &= axis.pad_before <= farthest && axis.pad_after <= farthest && span <= farthest;
    starts[i] = static_cast<int>(-axis.pad_before);
    ends[i] = static_cast<int>(axis.pad_after - span);
    steps[i + 1] = axis.stride;
  }
  RowMap map = blank_map();
  map.is_valid =
      suits_engine && device_of(executor).driver.cuTensorMapEncodeIm2col(
                          map.description, cuda::elements_of_16_bits, 4, data, layout.sizes,
                          layout.strides, starts, ends, panel_columns, tile_rows, steps, 0,
                          cuda::swizzle_of_128_bytes, cuda::fetch_256_bytes, 0) == cuda::success;
  return map;
}

}  // namespace ingot::rt
