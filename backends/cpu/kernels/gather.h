#pragma once

#include "backends/cpu/kernels/packs.h"
#include "backends/kernels/view.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// Counts a negative index from the end.
INGOT_KERNEL_INLINE Index wrapped(Index index, Index size) { return index + (index >> 63 & size); }
INGOT_KERNEL_INLINE bool is_inside(Index position, Index size) {
  return static_cast<uint64_t>(position) < static_cast<uint64_t>(size);
}

/// Short rows are copied inline, since a call of memcpy would cost as much again.
INGOT_KERNEL_INLINE void copy_bytes(void* to, const void* from, Index bytes) {
  constexpr Index chunk = sizeof(Vec);
  if (bytes < chunk || bytes > 32 * chunk)
    return static_cast<void>(__builtin_memcpy(to, from, bytes));
  const auto copy_chunk = [&](Index at) INGOT_INLINE_LAMBDA {
    const Vec bits = load_bits<Vec>(static_cast<const char*>(from) + at);
    __builtin_memcpy(static_cast<char*>(to) + at, &bits, chunk);
  };
  for (Index at = 0; at < bytes - chunk; at += chunk) copy_chunk(at);
  copy_chunk(bytes - chunk);
}

template <class T, class ToMap, class FromMap>
INGOT_KERNEL_INLINE void copy_row(T* to, ToMap to_map, const T* from, FromMap from_map,
                                  Index count) {
  if (is_dense(from_map, 0, count) && is_dense(to_map, 0, count))
    return copy_bytes(to, from, count * sizeof *to);
  for (Index i = 0; i < count; ++i) to[offset(to_map, i)] = from[offset(from_map, i)];
}

/// False, and reported, if an index is out of range.
template <class Indices>
bool check_indices(Executor& executor, Index count, Index limit, Indices indices) {
  for (Index j = 0; j < count; ++j) {
    const Index index = *indices.at(0, j, 0);
    if (is_inside(wrapped(index, limit), limit)) continue;
    executor.bad_index.report(index, limit);
    return false;
  }
  return true;
}

/// output(i, j, column) = data(i, indices(0, j, 0), column), for indices that are in range.
/// A `limit` of `0_c` says that none is negative.
template <class Outer, class Count, class Inner, class Limit, class Data, class Indices,
          class Output>
void gather(ThreadPool& pool, Outer outer, Count count, Inner inner, Limit limit, Data data,
            Indices indices, Output output) {
  const double cycles = static_cast<double>(outer * count) * (2 + static_cast<double>(inner) / 4);
  pool.share(outer * count, cycles, [=](Index begin, Index end, int) {
    const auto copy_rows = [=](Index i, Index first, Index last) INGOT_INLINE_LAMBDA {
#pragma GCC unroll 4
      for (Index j = first; j < last; ++j) {
        copy_row(output.at(i, j, 0), output.columns,
                 data.at(i, wrapped(*indices.at(0, j, 0), limit), 0), data.columns, inner);
      }
    };
    for (Index i = begin / count; i * count < end; ++i)
      copy_rows(i, max(begin - i * count, 0), min(end - i * count, count));
  });
}

/// output(i, j, column) = data(i, indices(i, j, column), column). Each index is checked as it is
/// used, since there may be as many as elements.
template <class Count, class Inner, class Limit, class Data, class Indices, class Output>
void gather_elements(Executor& executor, Index outer, Count count, Inner inner, Limit limit,
                     Data data, Indices indices, Output output) {
  constexpr bool picks_rows = is_always<typename Indices::Columns, 0>;
  const double cycles = 2 * static_cast<double>(outer * count * inner);
  executor.pool.share(outer * count, cycles, [=, &executor](Index begin, Index end, int) {
    const auto pick = [=, &executor](Index i, Index j, Index column) INGOT_INLINE_LAMBDA {
      const Index index = *indices.at(i, j, column);
      Index row = index;
      if (__builtin_expect(!is_inside(row, limit), 0)) {
        row = wrapping_add(row, Index{limit});
        if (!is_inside(row, limit)) {
          executor.bad_index.report(index, limit);
          return false;
        }
      }
      if constexpr (picks_rows && !is_always<Inner, 1>)
        copy_row(output.at(i, j, 0), output.columns, data.at(i, row, 0), data.columns, inner);
      else
        *output.at(i, j, column) = *data.at(i, row, column);
      return true;
    };
    for (Index i = begin / count; i * count < end; ++i) {
      const Index last = min(end - i * count, count);
#pragma GCC unroll 4
      for (Index j = max(begin - i * count, 0); j < last; ++j) {
        for (Index column = 0; column < (picks_rows ? 1 : Index{inner}); ++column) {
          if (!pick(i, j, column)) return;
        }
      }
    }
  });
}

/// A view whose row `r` is row `indices(0, r, 0)` of a table, for indices that are in range.
template <class Table, class Indices>
struct LookedUp : Table {
  Indices indices;
  Index limit;

  INGOT_KERNEL_INLINE auto* at(Index batch, Index row, Index column) const {
    return Table::at(batch, wrapped(*indices.at(0, row, 0), limit), column);
  }
};

template <class Table, class Indices>
LookedUp<Table, Indices> looked_up(Table table, Indices indices, Index limit) {
  return {table, indices, limit};
}

/// One table of a `multi_gather`.
template <class T, class Position>
struct Lookup {
  const T* table;
  Index limit, width;
  const Position* indices;
  Index index_stride;
};

/// Row `r` of the output joins the rows that the lookups' `r`th indices name.
template <class T, class Position, int count>
void multi_gather(Executor& executor, Index rows, const Lookup<T, Position> (&lookups)[count],
                  T* output, Index row_stride) {
  Index row_bytes = 0;
  for (const auto& lookup : lookups) row_bytes += lookup.width * sizeof(T);
  const double cycles =
      static_cast<double>(rows) * (20 * count + static_cast<double>(row_bytes) / 8);
  executor.pool.share(rows, cycles, [&](Index begin, Index end, int) {
    // One table at a time, over as many rows as keep the output in cache: the loop is then so
    // short that many of its cache misses overlap.
    constexpr Index block = 256;
    for (Index first = begin; first < end; first += block) {
      T* columns = output;
      for (const Lookup<T, Position> lookup : lookups) {
        for (Index row = first; row < min(first + block, end); ++row) {
          const Index index = lookup.indices[row * lookup.index_stride],
                      position = wrapped(index, lookup.limit);
          if (!is_inside(position, lookup.limit))
            return executor.bad_index.report(index, lookup.limit);
          copy_bytes(columns + row * row_stride, lookup.table + position * lookup.width,
                     lookup.width * sizeof(T));
        }
        columns += lookup.width;
      }
    }
  });
}

}  // namespace ingot::rt
