// top_k and non-maximum suppression.
#pragma once

#include "backends/cuda/kernels/map.cuh"
#include "backends/kernels/order.h"
#include "runtime/boxes.h"

namespace ingot::rt {

/// A thread counts the elements that are ahead of its own. Most give up after a few times k.
template <bool largest, class Input, class Output>
INGOT_DEVICE void top_k(Index rows, Index length, Index k, Input x, Output y) {
  await_earlier_kernels();
  const Division at = divide(Index{blockIdx.x} * SweepConfig::threads + thread_index(), length);
  if (at.quotient >= rows) return;
  const auto ranked = [&](Index i) { return Ranked::of<largest>(*x.at(0, at.quotient, i), i); };
  const Ranked own = ranked(at.remainder);
  constexpr int in_flight = 8;
  Index rank = 0;
  for (Index first = 0; first < length && rank < k; first += in_flight) {
#pragma unroll
    for (int i = 0; i < in_flight; ++i)
      rank += ranked(first + i < length ? first + i : at.remainder).is_ahead_of(own) ? 1 : 0;
  }
  if (rank < k) *y.at(0, at.quotient, rank) = at.remainder;
}

/// A block takes one class of one image. Each round finds the best box that is left, and strikes
/// out those that it overlaps. `is_left` has a flag for each score.
template <class Boxes, class Scores, class Threshold, class Output>
INGOT_DEVICE void suppress(Index classes, Index count, Index most, Boxes boxes, Scores scores,
                           Threshold most_overlap, Threshold least_score, Output y,
                           int32_t* is_left) {
  // The order above, and below it the position, so that the earlier of two is the larger.
  __shared__ unsigned long long best;
  await_earlier_kernels();
  const Division row = divide(blockIdx.x, classes);
  const auto score = [&](Index i) { return *scores.at(row.quotient, row.remainder, i); };
  const auto box = [&](Index i) {
    return Box::of(*boxes.at(row.quotient, i, 0), *boxes.at(row.quotient, i, 1),
                   *boxes.at(row.quotient, i, 2), *boxes.at(row.quotient, i, 3));
  };
  is_left += Index{blockIdx.x} * count;
  Index found = 0;
  for (Index last = -1; found < most; ++found) {
    if (thread_index() == 0) best = 0;
    __syncthreads();
    unsigned long long own = 0;
    for (Index i = thread_index(); i < count; i += SweepConfig::threads) {
      const bool stays = last < 0 ? is_candidate(score(i), *least_score.data)
                                  : is_left[i] != 0 && i != last &&
                                        !box(last).overlaps(box(i), *most_overlap.data);
      is_left[i] = stays ? 1 : 0;
      const auto key = static_cast<unsigned long long>(order_of(score(i)) - INT32_MIN) << 32 |
                       ~static_cast<uint32_t>(i);
      if (stays && key > own) own = key;
    }
    if (own != 0) atomicMax(&best, own);
    __syncthreads();
    const unsigned long long winner = best;
    __syncthreads();
    if (winner == 0) break;
    last = ~static_cast<uint32_t>(winner);
    if (thread_index() == 0) *y.at(row.quotient, row.remainder, found) = last;
  }
  for (Index i = found + thread_index(); i < most; i += SweepConfig::threads)
    *y.at(row.quotient, row.remainder, i) = -1;
}

}  // namespace ingot::rt
