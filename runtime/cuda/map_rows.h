// Makes RowMaps for panels of `tile_rows` rows. Pitches are in elements.
#pragma once

#include "runtime/cuda/row_map.h"

namespace ingot::rt {

struct Executor;

/// Of the matrices that start at any whole vector from `data` up to `reach` elements after it.
/// `stride_bits` is the bitwise or of the strides that lead to them.
RowMap map_rows(Executor& executor, const void* data, Index rows, Index columns, Index pitch,
                int tile_rows, Index reach = 0, Index stride_bits = 0);

/// The same to store `tile_columns` columns from an outbox. Both counts of columns are whole boxes.
RowMap map_boxes(Executor& executor, const void* data, Index rows, Index columns, Index pitch,
                 int tile_columns, Index reach, Index stride_bits);

struct MappedAxis {
  Index inputs, pitch;
  Index pad_before, pad_after;
  int taps, stride, dilation;
};

/// Of channels-last images, with a row for each position of a window.
RowMap map_patches(Executor& executor, const void* data, Index images, Index image_pitch,
                   MappedAxis y, MappedAxis x, Index channels, int tile_rows);

}  // namespace ingot::rt
