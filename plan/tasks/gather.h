#pragma once

#include "plan/tasks/map.h"

namespace ingot {

/// output(i, j, column) = data(i, indices(i, j, column), column), where data has `limit` rows.
struct GatherTask {
  Dim outer, count, inner, limit;
  Access data, indices, output;

  static std::optional<GatherTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const { return {data, indices}; }
  Cost cost() const;
};

/// Row `r` of the output joins row `indices(0, 0, r)` of each table. All maps are linear, and
/// the tables and the output's columns are dense.
struct MultiGatherTask {
  struct Lookup {
    Access table, indices;
    int64_t limit, width;
  };
  Dim rows;
  std::vector<Lookup> lookups;
  Access output;

  static std::optional<MultiGatherTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const;
  Cost cost() const;
};

/// A map whose first inputs are tables: in row `r` it reads row `indices(0, r, 0)` of each. The
/// tables' maps are linear.
struct LookupTask {
  struct Rows {
    Access indices;
    Dim limit;  ///< The table's length.
  };
  MapTask map;
  std::vector<Rows> tables;

  static std::optional<LookupTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const;
  Cost cost() const;
};

}  // namespace ingot
