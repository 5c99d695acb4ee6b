// The keys that some queries may see; see ops/score_parts.h.
#pragma once

#include "backends/cpu/kernels/lanes.h"
#include "backends/cpu/kernels/reducers.h"
#include "backends/cpu/kernels/transpose.h"

namespace ingot::rt {

struct KeySpan {
  Index first, end;
};

/// In every lane.
struct FirstKey : AnyLanes {
  Index batch, row;

  template <class View>
  INGOT_KERNEL_INLINE auto load(const View& view) const {
    return load_one(view.at(batch, row, 0));
  }
};

/// Stands for a bound that the scores do not show.
struct NoBound {};

template <bool reads_masks, class First, class End>
struct KeyRange {
  static constexpr bool is_limited = reads_masks || !same<End, NoBound>;

  First first;
  End end;

  /// A span that holds the keys of all these queries. It has a key if there is any.
  template <class Scores>
  INGOT_KERNEL_INLINE KeySpan of(Index batch, Index row, int count, Index n,
                                 const Scores& scores) const {
    if (!is_limited || n == 0) return {0, n};
    KeySpan all{n, 0};
    for (int r = 0; r < count && (all.first > 0 || all.end < n); ++r) {
      KeySpan own{0, n};
      if constexpr (!same<End, NoBound>) {
        const FirstKey at{{}, batch, row + r};
        own = {max(first(Vec{}, at)[0], 0), min(end(Vec{}, at)[0], n)};
      }
      if (own.first >= own.end) continue;
      if constexpr (reads_masks) own = trimmed(own, batch, row + r, scores);
      all = {min(all.first, own.first), max(all.end, own.end)};
    }
    return all.first < all.end ? all : KeySpan{0, 1};
  }

 private:
  /// Without the packs at either end that a mask takes to the lowest f16 or below. That hides them
  /// only beside a key that is far higher.
  template <class Scores>
  [[gnu::noinline]] static KeySpan trimmed(KeySpan span, Index batch, Index row,
                                           const Scores& scores) {
    constexpr float hidden = -65504, seen = hidden / 2;
    const auto highest = [&](Index key, Index count) {
      Vec some{};
      for_lanes(batch, row, key, key + count, [&](auto at) INGOT_INLINE_LAMBDA {
        some = at.pad(scores(Vec{}, at), splat(-infinity));
      });
      return fold_lanes<Max>(some)[0];
    };
    KeySpan left = span;
    float top = hidden;
    while (left.first < left.end &&
           (top = highest(left.first, min(left.end - left.first, width))) <= hidden)
      left.first += width;
    if (!(top > seen)) return span;
    while (left.end - width > left.first && highest(left.end - width, width) <= hidden)
      left.end -= width;
    return left;
  }
};

template <bool reads_masks, class First = NoBound, class End = NoBound>
KeyRange<reads_masks, First, End> key_range(First first = {}, End end = {}) {
  return {first, end};
}

}  // namespace ingot::rt
