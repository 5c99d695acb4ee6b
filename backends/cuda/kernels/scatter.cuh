#pragma once

#include "backends/cuda/kernels/gather.cuh"

namespace ingot::rt {

/// y(i, indices(i, j, column), column) takes `combine(old, at)`. With `in_order` a thread takes all
/// j of its column; otherwise one, and of several updates of an element any may stay.
template <bool in_order, class Indices, class Output, class Combine>
INGOT_DEVICE void scatter(Index outer, Index count, Index inner, Index limit, Indices indices,
                          Output y, Combine combine, BadIndex* bad_index) {
  await_earlier_kernels();
  const auto [line, column] =
      divide(Index{blockIdx.x} * SweepConfig::threads + thread_index(), inner);
  const Division start = in_order ? Division{line, 0} : divide(line, count);
  if (start.quotient >= outer) return;
  for (Index j = start.remainder; j < (in_order ? count : start.remainder + 1); ++j) {
    const Index index = *indices.at(start.quotient, j, column);
    const Lanes<1> to{start.quotient, index < 0 ? index + limit : index, column};
    if (to.row < 0 || to.row >= limit) return report(bad_index, index, limit);
    const Lanes<1> from{start.quotient, j, column};
    *y.at(to.batch, to.row, column) = pack<typename Output::Element>(combine(to.load(y), from)[0]);
  }
}

}  // namespace ingot::rt
