#pragma once

#include "backends/cpu/kernels/gather.h"
#include "backends/cpu/kernels/lanes.h"

namespace ingot::rt {

/// In place of a function of the old element and the update.
struct Replace {};

/// y(i, indices(i, j, column), column) takes updates(i, j, column). A thread has its own batches,
/// so the updates of an element keep their order.
template <class Inner, class Indices, class Updates, class Output, class Combine>
void scatter(Executor& executor, Index outer, Index count, Inner inner, Index limit,
             Indices indices, Updates updates, Output y, Combine combine) {
  const Index run = is_always<typename Indices::Columns, 0> ? Index{inner} : 1;
  executor.pool.share(
      outer, 2 * static_cast<double>(outer * count * inner),
      [=, &executor](Index begin, Index end, int) {
        for (Index i = begin; i < end; ++i) {
          for (Index j = 0; j < count; ++j) {
            for (Index column = 0; column < inner; column += run) {
              const Index index = *indices.at(i, j, column), row = wrapped(index, limit);
              if (!is_inside(row, limit)) return executor.bad_index.report(index, limit);
              if constexpr (!same<Combine, Replace>) {
                for_lanes(i, j, column, column + run, [&](auto from) INGOT_INLINE_LAMBDA {
                  auto to = from;
                  to.row = row;
                  to.store(y, combine(to.load(y), from));
                });
              } else if (run == 1) {
                *y.at(i, row, column) = *updates.at(i, j, column);
              } else {
                copy_row(y.at(i, row, 0), y.columns, updates.at(i, j, 0), updates.columns, inner);
              }
            }
          }
        }
      });
}

}  // namespace ingot::rt
