// argmax and argmin, over the index spaces of reduce_rows.h and reduce_columns.h.
#pragma once

#include "backends/cpu/kernels/reduce_columns.h"

namespace ingot::rt {

enum class Ties : uint8_t { first, last };

template <class V>
INGOT_KERNEL_INLINE Mask nan_lanes(V x) {
  if constexpr (same<V, Vec>)
    return is_nan(x);
  else
    return Mask{};
}

/// Where an element stays the best against a later one. NaN beats every number.
template <class Reducer, Ties ties, class V>
INGOT_KERNEL_INLINE Mask holds(V earlier, V later) {
  if constexpr (ties == Ties::first)
    return logical_or(Reducer::no_better(later, earlier), nan_lanes(earlier));
  else
    return logical_not(logical_or(Reducer::no_better(earlier, later), nan_lanes(later)));
}

/// The position in a span of the element that `best` holds in all lanes. One bit per element
/// keeps the data out of the branches.
template <Ties ties, class Input, class V>
INGOT_KERNEL_INLINE Index find_in_span(const Input& input, Index row, Index begin, Index end,
                                       V best) {
  constexpr Index chunk = 64;
  Index found = begin;
  for (; begin < end; begin += chunk) {
    uint64_t bits = 0;
    const auto mark = [&](auto at) INGOT_INLINE_LAMBDA {
      const V x = at.load(input);
      bits |= (to_bits(logical_or(equal(x, best), nan_lanes(x))) & ((1U << at.count) - 1))
              << (at.column - begin);
    };
    if (begin + chunk <= end) {
#pragma GCC unroll 16
      for (Index i = 0; i < chunk; i += width) mark(WholeLanes(0, row, begin + i));
    } else {
      for_lanes(0, row, begin, end, mark);
    }
    if (bits == 0) continue;
    if constexpr (ties == Ties::first) return begin + __builtin_ctzll(bits);
    found = begin + chunk - 1 - __builtin_clzll(bits);
  }
  return found;
}

template <class V>
struct Winner {
  V value;  ///< In all lanes.
  Index position;
};

template <class Reducer, Ties ties, class V>
INGOT_KERNEL_INLINE Winner<V> better_of(const Winner<V>& front, const Winner<V>& back) {
  return holds<Reducer, ties>(front.value, back.value).bits[0] != 0 ? front : back;
}

template <class Input>
INGOT_KERNEL_INLINE auto elements_of(Input input) {
  return [=](auto at) INGOT_INLINE_LAMBDA { return at.load(input); };
}

/// Finds each stream's best block by a plain max or min, which is far cheaper than tracking
/// positions, and then searches that block alone.
template <class Reducer, Ties ties, class Input, class V>
void best_in_streams(const Input input, Streams streams, Index length, Winner<V>* winners) {
  constexpr Index block = 32 * width;
  V best = Reducer::template neutral<V>();  // Lane s stands for stream s.
  I32 best_block{};
  for (Index start = 0; start < length; start += block) {
    V packs[width] = {};
    fold_block<Reducer>(elements_of(input), streams, start, min(start + block, length), packs);
    const V value = fold_each<Reducer>(packs);
    const Mask stays = holds<Reducer, ties>(best, value);
    best = where(stays, best, value);
    best_block = where(stays, best_block, splat(static_cast<int32_t>(start / block)));
  }
  for (int s = 0; s < stream_count; ++s) {
    const Index origin = streams.column_of(s), start = best_block[s] * block;
    const V value = splat(best[s]);
    winners[s] = {value, find_in_span<ties>(input, streams.row_of(s), origin + start,
                                            origin + min(start + block, length), value)};
  }
}

template <class Reducer, Ties ties, class Input>
auto best_in_span(const Input& input, Index row, Index begin, Index end) {
  using V = SourcePack<decltype(elements_of(input))>;
  const Index quarter = quarter_of(end - begin), rest = begin + stream_count * quarter;
  Winner<V> winners[stream_count];
  best_in_streams<Reducer, ties>(input, {row, 0, begin, quarter}, quarter, winners);
  Winner<V> best = winners[0];
  for (int s = 1; s < stream_count; ++s) best = better_of<Reducer, ties>(best, winners[s]);
  if (rest == end) return best;
  const V value = fold_lanes<Reducer>(fold_short_span<Reducer>(elements_of(input), row, rest, end));
  return better_of<Reducer, ties>(best, {value, find_in_span<ties>(input, row, rest, end, value)});
}

template <class Reducer, Ties ties, class Rows, class Length, class Input, class Output>
void arg_reduce_rows(ThreadPool& pool, Rows rows, Length length, Input input, Output output) {
  using V = SourcePack<decltype(elements_of(input))>;
  if (length > short_row && splits_rows(pool, rows, length)) {
    for (Index row = 0; row < rows; ++row) {
      const auto span = [&](Index begin, Index end) {
        return best_in_span<Reducer, ties>(input, row, begin, end);
      };
      *output.at(0, 0, row) = split_row(pool, length, span, better_of<Reducer, ties, V>).position;
    }
    return;
  }
  pool.share(rows, 2 * fold_cycles(rows * (length + width)), [=](Index begin, Index end, int) {
    if (length <= short_row) {
      const Input own = input;
      return take_turns(begin, end, width, [&](Index first, Index count) INGOT_INLINE_LAMBDA {
        const V best = fold_short_rows<Reducer>(elements_of(own), first, count, length);
        for (int i = 0; i < count; ++i)
          *output.at(0, 0, first + i) =
              find_in_span<ties>(own, first + i, 0, length, splat(best[i]));
      });
    }
    const Index step = (end - begin) / stream_count;
    for (Index row = begin; row < begin + step; ++row) {
      Winner<V> winners[stream_count];
      best_in_streams<Reducer, ties>(input, {row, step, 0, 0}, length, winners);
      for (int s = 0; s < stream_count; ++s) *output.at(0, 0, row + s * step) = winners[s].position;
    }
    for (Index row = begin + stream_count * step; row < end; ++row)
      *output.at(0, 0, row) = best_in_span<Reducer, ties>(input, row, 0, length).position;
  });
}

template <class Reducer, Ties ties, class Position, class Input, class Output>
void best_in_strip(Input input, Output output, Strip strip, Index length, void* scratch) {
  using V = SourcePack<decltype(elements_of(input))>;
  struct Best {
    V value;
    PackOf<Position> row;

    INGOT_KERNEL_INLINE Best unless(Mask mask, const Best& other) const {
      return {where(mask, other.value, value), where(mask, other.row, row)};
    }
  };
  Best* const state = static_cast<Best*>(scratch);
  for (Index i = 0; i < strip.packs(); ++i)
    state[i] = Best{Reducer::template neutral<V>(), PackOf<Position>{}};
  // More streams than usual, since each visit also pays for the merge below.
  for_row_streams<stream_count + 2>(
      0, length, [&](Index row, Index step, auto count) INGOT_INLINE_LAMBDA {
        Best* known = state;
        for_lanes(strip.batch, row, strip.begin, strip.end, [&](auto at) INGOT_INLINE_LAMBDA {
          const auto candidate = [&]() INGOT_INLINE_LAMBDA {
            return Best{at.load(input), splat(static_cast<Position>(at.row))};
          };
          Best best = candidate();
#pragma GCC unroll 8
          for (Index i = 1; i < count.value; ++i) {
            at.row += step;
            const Best later = candidate();
            best = later.unless(holds<Reducer, ties>(best.value, later.value), best);
          }
          // The streams visit rows out of order, so either of the two may be the later one.
          const Mask keeps_known =
              where(less(known->row, best.row), holds<Reducer, ties>(known->value, best.value),
                    logical_not(holds<Reducer, ties>(best.value, known->value)));
          *known = best.unless(keeps_known, *known);
          ++known;
        });
      });
  for (Index i = 0; i < strip.end - strip.begin; ++i)
    *output.at(strip.batch, 0, strip.begin + i) = state[i / width].row[i % width];
}

template <class Reducer, Ties ties, class Batches, class Length, class Columns, class Input,
          class Output>
void arg_reduce_columns(ThreadPool& pool, Batches batches, Length length, Columns columns,
                        Input input, Output output) {
  const double cycles = 2 * fold_cycles(batches * length * max(columns, width));
  const Strips strips(batches, columns, Strip::most_columns / 2, pool.parts_for(cycles));
  pool.share(strips.count, cycles, [&](Index begin, Index end, int part) {
    for (Index i = begin; i < end; ++i) {
      if (length <= INT32_MAX)
        best_in_strip<Reducer, ties, int32_t>(input, output, strips[i], length,
                                              pool.scratch<char>(part));
      else
        best_in_strip<Reducer, ties, int64_t>(input, output, strips[i], length,
                                              pool.scratch<char>(part));
    }
  });
}

}  // namespace ingot::rt
