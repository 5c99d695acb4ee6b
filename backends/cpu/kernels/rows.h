// Softmax and the norms: sink(0, row, column) takes x(0, row, column), normalised over its row.
#pragma once

#include "backends/cpu/kernels/fold.h"
#include "backends/cpu/kernels/math.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// The fold of one row, in every lane.
template <class Reducer, class Length, class Source>
INGOT_KERNEL_INLINE Vec fold_row(const Source& source, Index row, Length length) {
  return fold_lanes<Reducer>(length <= short_row ? fold_short_span<Reducer>(source, row, 0, length)
                                                 : fold_span<Reducer>(source, row, 0, length));
}

/// Calls `normalize(row, room)` for each row; `room` is the thread's scratch.
template <class Normalize>
void for_rows(ThreadPool& pool, Index rows, Index length, double cycles_per_pack,
              Normalize normalize) {
  if (length == 0) return;
  pool.share(rows, rows * (50 + cycles_per_pack * length / width),
             [&](Index begin, Index end, int part) {
               const Normalize own = normalize;  // Locals stay in registers across the stores.
               for (Index row = begin; row < end; ++row) own(row, pool.scratch<Vec>(part));
             });
}

enum class Softmax : uint8_t { plain, logarithmic };

template <Softmax kind, class Length, class Input, class Sink>
void softmax(ThreadPool& pool, Index rows, Length length, Input x, Sink sink) {
  for_rows(pool, rows, length, 10, [=](Index row, Vec* powers) INGOT_INLINE_LAMBDA {
    const Vec largest =
        fold_row<Max>([=](auto at) INGOT_INLINE_LAMBDA { return at.load(x); }, row, length);
    const bool keeps_powers =
        kind == Softmax::plain && length * sizeof(float) <= ThreadPool::scratch_bytes;
    const auto power = [=](auto at) INGOT_INLINE_LAMBDA {
      const Vec result = exp(at.load(x) - largest);
      if (keeps_powers) powers[at.column / width] = result;
      return result;
    };
    const Vec total = fold_row<Sum>(power, row, length);
    const Vec factor = kind == Softmax::plain ? 1 / total : log(total);
    for_lanes(0, row, 0, length, [&](auto at) INGOT_INLINE_LAMBDA {
      if constexpr (kind == Softmax::plain)
        sink((keeps_powers ? powers[at.column / width] : power(at)) * factor, at);
      else
        sink(at.load(x) - largest - factor, at);
    });
  });
}

enum class Norm : uint8_t { layer, rms };

template <Norm kind, class Length, class Input, class Sink>
INGOT_KERNEL_INLINE void norm_row(Index row, Length length, float epsilon, const Input& x,
                                  const Sink& sink) {
  const auto count = static_cast<float>(Index{length});
  // The mean is taken of the distances from one element, which are exact where a row is far
  // from 0 and the mean's own rounding would show.
  Vec origin{}, mean{};
  if constexpr (kind == Norm::layer) {
    origin = load_one(x.at(0, row, 0));
    mean = fold_row<Sum>([=](auto at) INGOT_INLINE_LAMBDA { return at.load(x) - origin; }, row,
                         length) /
           count;
  }
  const auto centred = [=](auto at) INGOT_INLINE_LAMBDA {
    return kind == Norm::layer ? at.load(x) - origin - mean : at.load(x);
  };
  const auto square = [=](auto at) INGOT_INLINE_LAMBDA { return centred(at) * centred(at); };
  const Vec factor = 1 / sqrt(fold_row<Sum>(square, row, length) / count + epsilon);
  for_lanes(0, row, 0, length,
            [&](auto at) INGOT_INLINE_LAMBDA { sink(centred(at) * factor, at); });
}

template <Norm kind, class Length, class Input, class Sink>
void norm(ThreadPool& pool, Index rows, Length length, float epsilon, Input x, Sink sink) {
  for_rows(pool, rows, length, 4, [=](Index row, Vec*) INGOT_INLINE_LAMBDA {
    norm_row<kind>(row, length, epsilon, x, sink);
  });
}

}  // namespace ingot::rt
