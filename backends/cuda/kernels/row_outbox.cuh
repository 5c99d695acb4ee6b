// A warp's 16 finished rows wait in shared memory, from where the copy engine stores them. A thread
// that stored them itself would stand still until L2 had taken them all. Before that, the same
// place receives the operand that is read ahead.
#pragma once

#include "backends/cuda/kernels/hopper.cuh"
#include "backends/cuda/kernels/lanes.cuh"

namespace ingot::rt {

/// Its boxes of 32 columns follow each other, so that a warp's vectors fall into all banks.
template <class T>
struct RowOutbox {
  T* boxes;

  INGOT_DEVICE T* at(int row, unsigned column) const {
    return boxes + (column / outbox_columns * outbox_rows + row) * outbox_columns +
           column % outbox_columns;
  }

  /// For the whole warp. `y` is a Mapped view, and what lies outside it is dropped.
  template <class View>
  INGOT_DEVICE void send(const View& y, Lanes<1> corner) const {
    publish_to_async_units();
    __syncwarp();
    if (lane_index() == 0) {
      store_boxes(*y.map, boxes, y.vectors_before(corner.batch), static_cast<int>(corner.row),
                  static_cast<int>(corner.column) / outbox_columns);
    }
  }

  static INGOT_DEVICE void await_empty() {
    await_reads_of_own_stores();
    __syncwarp();
  }
};

}  // namespace ingot::rt
