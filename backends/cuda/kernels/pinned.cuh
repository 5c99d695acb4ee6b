#pragma once

#include "backends/cuda/kernels/gather.cuh"
#include "runtime/pinned_element.h"

namespace ingot::rt {

/// Reports `number` as the bad index if the element differs.
extern "C" __global__ void check_pinned(const void* data, Index bytes, Index position, Index value,
                                        Index number, BadIndex* record) {
  await_earlier_kernels();
  if (PinnedElement{bytes, position, value}.differs_in(data)) report(record, number, 0);
}

}  // namespace ingot::rt
