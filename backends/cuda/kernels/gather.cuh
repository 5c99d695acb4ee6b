#pragma once

#include "backends/cuda/kernels/map.cuh"
#include "runtime/cuda/bad_index.h"

namespace ingot::rt {

INGOT_DEVICE void report(BadIndex* record, Index index, Index size) {
  if (atomicExch(&record->found, 1) != 0) return;
  record->index = index;
  record->size = size;
}

/// y(i, j, column) = data(i, indices(i, j, column), column), with one index for a vector. A bad
/// index gives zeros, and is reported.
template <SweepConfig config, class Data, class Indices, class Output>
INGOT_DEVICE void gather(Index outer, Index count, Index inner, Index limit, Data data,
                         Indices indices, Output y, BadIndex* bad_index) {
  const auto split_row = [&](auto at) {
    const auto [i, j] = outer == 1 ? Division{0, at.row} : divide(at.row, count);
    return decltype(at){i, j, at.column};
  };
  const auto read = [&](auto flat) {
    auto at = split_row(flat);
    const Index index = *indices.at(at.batch, at.row, at.column);
    at.row = index < 0 ? index + limit : index;
    if (at.row >= 0 && at.row < limit) return at.load(data);
    report(bad_index, index, limit);
    return decltype(at.load(data)){};
  };
  const auto write = [&](auto x, auto flat) { split_row(flat).store(y, x); };
  const bool is_aligned = takes_vectors<config.width>([&](auto at) { at.store(y, at.load(data)); });
  await_earlier_kernels();
  sweep<config>(is_aligned, outer * count, inner, read, write);
}

/// A view whose row `r` is row `indices(0, r, 0)` of a table. A bad index gives zeros, and is
/// reported.
template <class Table, class Indices>
struct TableRows : Table {
  Indices indices;
  Index limit;
  BadIndex* bad_index;

  template <int n>
  INGOT_DEVICE auto read(Lanes<n> at) const {
    const Table& table = *this;
    const Index index = *indices.at(0, at.row, 0);
    at.row = index < 0 ? index + limit : index;
    if (at.row >= 0 && at.row < limit) return at.load(table);
    report(bad_index, index, limit);
    return decltype(at.load(table)){};
  }
};

template <class Table, class Indices>
INGOT_DEVICE TableRows<Table, Indices> table_rows(Table table, Indices indices, Index limit,
                                                  BadIndex* bad_index) {
  return {table, indices, limit, bad_index};
}

/// One table of a multi_gather, and the first column of the output that it fills.
template <class T, class Integer>
struct Lookup {
  const T* table;
  Index limit, width;
  const Integer* indices;
  Index index_stride, column;
};

template <class T, class Integer>
INGOT_DEVICE Lookup<T, Integer> lookup(const T* table, Index limit, Index width,
                                       const Integer* indices, Index index_stride, Index column) {
  return {table, limit, width, indices, index_stride, column};
}

/// The grid's second axis runs over the lookups.
template <SweepConfig config, class Output, class First, class... Others>
INGOT_DEVICE void multi_gather(Index rows, Output y, BadIndex* bad_index, First chosen,
                               Others... others) {
  // An array with a variable index would be copied to local memory by every thread.
  unsigned position = 0;
  ((chosen = ++position == blockIdx.y ? others : chosen), ...);
  gather<config>(1, rows, chosen.width, chosen.limit, view(chosen.table, 0_c, chosen.width, 1_c),
                 view(chosen.indices, 0_c, chosen.index_stride, 0_c),
                 view(y.data + chosen.column, 0_c, y.rows, 1_c), bad_index);
}

}  // namespace ingot::rt
