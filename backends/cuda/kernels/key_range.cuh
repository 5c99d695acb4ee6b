// The parts of an attention's scores, such as the keys that a query may see; see ops/score_parts.h.
#pragma once

#include "backends/cuda/kernels/lanes.cuh"

namespace ingot::rt {

/// Scores that are the products times a positive number, which then joins the exponential's own.
struct ScaledScores {
  float scale;
};

/// The same at the keys that are open, and -infinity at the others.
template <class IsOpen>
struct MaskedScores : ScaledScores {
  IsOpen is_open;
};

template <class IsOpen>
INGOT_DEVICE MaskedScores<IsOpen> scaled_where(float scale, IsOpen is_open) {
  return {{scale}, is_open};
}

struct KeySpan {
  Index first, end;
};

struct AllKeys {
  static constexpr bool is_limited = false;

  static INGOT_DEVICE KeySpan of(Index /*batch*/, Index /*row*/, Index n) { return {0, n}; }
};

template <class First, class End>
struct KeyRange {
  static constexpr bool is_limited = true;

  First first;
  End end;

  /// Both ends lie from 0 to `n`, which is not 0.
  INGOT_DEVICE KeySpan of(Index batch, Index row, Index n) const {
    const Lanes<1> at{batch, row, 0};
    const auto clamped = [&](auto bound) { return min(max(bound(at.splat(0.0F), at)[0], 0), n); };
    return {clamped(first), clamped(end)};
  }
};

template <class First, class End>
INGOT_DEVICE KeyRange<First, End> key_range(First first, End end) {
  return {first, end};
}

/// For a whole warp: a span that holds the keys of all the `rows` queries from `corner` on.
template <int rows, class Range>
INGOT_DEVICE KeySpan keys_of_tile(Range range, Lanes<1> corner, Index m, Index n) {
  if constexpr (!Range::is_limited) return {0, n};
  KeySpan all{n, 0};
  const auto include = [&](KeySpan one) {
    all = {min(all.first, one.first), max(all.end, one.end)};
  };
#pragma unroll
  for (int i = 0; i < rows; i += warp_size)
    include(range.of(corner.batch, min(corner.row + (i + lane_index()) % rows, m - 1), n));
#pragma unroll
  for (int mask = 1; mask < warp_size; mask *= 2) include(exchange(all, mask));
  return all;
}

}  // namespace ingot::rt
