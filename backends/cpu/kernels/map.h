#pragma once

#include "backends/cpu/kernels/lanes.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// Stores `source` over a matrix. `cycles` is about what one pack costs.
template <class Rows, class Columns, class Source, class Output>
void map(ThreadPool& pool, double cycles, Rows rows, Columns columns, Source source,
         Output output) {
  // Long rows are cut into pieces, so that even a single one is shared among the threads.
  constexpr Index piece = 2048;
  const Index pieces = ceil_div(columns, piece);
  pool.share(
      rows * pieces, cycles * rows * ceil_div(columns, width), [=](Index begin, Index end, int) {
        const auto own_source = source;  // Locals stay in registers across the stores.
        const auto own_output = output;
        const auto copy = [&](auto at)
                              INGOT_INLINE_LAMBDA { at.store(own_output, own_source(at)); };
        const Index per_row = ceil_div(columns, piece);
        for (Index row = begin / per_row; row * per_row < end; ++row) {
          const Index first = per_row == 1 ? 0 : max(begin - row * per_row, 0) * piece;
          const Index last = per_row == 1 ? columns : min((end - row * per_row) * piece, columns);
          for_lanes(0, row, first, last, copy);
        }
      });
}

/// Copies, and converts, all elements of a view.
template <class From, class To>
void copy_batches(ThreadPool& pool, Index batches, Index rows, Index columns, From from, To to) {
  pool.share(batches * rows, 2.0 * batches * rows * ceil_div(columns, width),
             [=](Index begin, Index end, int) {
               for (Index i = begin; i < end; ++i)
                 for_lanes(i / rows, i % rows, 0, columns,
                           [&](auto at) INGOT_INLINE_LAMBDA { at.store(to, at.load(from)); });
             });
}

}  // namespace ingot::rt
