// top_k and non-maximum suppression.
#pragma once

#include "backends/kernels/order.h"
#include "backends/kernels/view.h"
#include "runtime/boxes.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// A binary heap whose root is the entry that is furthest ahead, or furthest behind.
template <bool has_best_on_top>
struct Heap {
  Ranked* entries;
  Index size;

  void build() const {
    for (Index i = size / 2; i-- > 0;) sink(i, entries[i]);
  }
  void replace_root(Ranked entry) const { sink(0, entry); }
  Ranked pop() {
    const Ranked root = entries[0];
    --size;
    sink(0, entries[size]);
    return root;
  }

 private:
  static bool is_above(const Ranked& a, const Ranked& b) {
    return has_best_on_top ? a.is_ahead_of(b) : b.is_ahead_of(a);
  }

  void sink(Index at, Ranked entry) const {
    for (Index child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
      if (child + 1 < size && is_above(entries[child + 1], entries[child])) ++child;
      if (!is_above(entries[child], entry)) break;
      entries[at] = entries[child];
    }
    entries[at] = entry;
  }
};

/// `room` has two words for each element of the output.
template <bool largest, class Input, class Output>
void top_k(ThreadPool& pool, Index rows, Index length, Index k, Input x, Output y, int64_t* room) {
  if (k == 0) return;
  pool.share(rows, static_cast<double>(rows) * static_cast<double>(3 * length + 50 * k),
             [=](Index begin, Index end, int) {
               for (Index row = begin; row < end; ++row) {
                 const auto ranked = [&](Index i) {
                   return Ranked::of<largest>(*x.at(0, row, i), i);
                 };
                 Heap<false> best{reinterpret_cast<Ranked*>(room) + begin * k, k};
                 for (Index i = 0; i < k; ++i) best.entries[i] = ranked(i);
                 best.build();
                 for (Index i = k; i < length; ++i) {
                   if (const Ranked next = ranked(i); next.order > best.entries[0].order)
                     best.replace_root(next);
                 }
                 for (Index rank = k; rank-- > 0;) *y.at(0, row, rank) = best.pop().position;
               }
             });
}

struct SuppressionSizes {
  Index batch, classes, count, most;
};

/// `room` has two words for each score, and `kept` four floats for each element of the output.
template <class Boxes, class Scores, class Output>
void suppress(ThreadPool& pool, SuppressionSizes n, Boxes boxes, Scores scores, float most_overlap,
              float least_score, Output y, int64_t* room, float* kept) {
  const Index rows = n.batch * n.classes;
  pool.share(rows, 4.0 * static_cast<double>(rows * n.count), [=](Index begin, Index end, int) {
    Box* const better = reinterpret_cast<Box*>(kept) + begin * n.most;
    for (Index row = begin; row < end; ++row) {
      const Index image = row / n.classes, kind = row % n.classes;
      Heap<true> candidates{reinterpret_cast<Ranked*>(room) + begin * n.count, 0};
      for (Index i = 0; i < n.count; ++i) {
        if (const float score = *scores.at(image, kind, i); is_candidate(score, least_score))
          candidates.entries[candidates.size++] = Ranked::of<true>(score, i);
      }
      candidates.build();
      Index found = 0;
      while (candidates.size > 0 && found < n.most) {
        const Index i = candidates.pop().position;
        const Box box = Box::of(*boxes.at(image, i, 0), *boxes.at(image, i, 1),
                                *boxes.at(image, i, 2), *boxes.at(image, i, 3));
        Index passed = 0;
        while (passed < found && !better[passed].overlaps(box, most_overlap)) ++passed;
        if (passed < found) continue;
        better[found] = box;
        *y.at(image, kind, found++) = i;
      }
      while (found < n.most) *y.at(image, kind, found++) = -1;
    }
  });
}

}  // namespace ingot::rt
