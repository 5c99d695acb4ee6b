#pragma once

#include "plan/packing.h"
#include "plan/plan.h"

namespace ingot::cpu {

/// [batches, K, N] in panels of K by `tile_n`, the order in which products read them.
inline Recipe in_panels(const Recipe& b, int64_t tile_n) {
  return in_tiles(b, std::max<int64_t>(b.shape()[1], 1), tile_n, TileOrder::along_rows);
}

/// Rows [N, K] in panels of `tile_n` rows, in each of which runs of `depth` terms take turns.
Recipe in_panels_of_runs(const Recipe& rows, int64_t tile_n, int64_t depth);

/// Notes that `packed` holds the matrix (0, n, k) in such panels, so that lookups in the same
/// weights need no copy of their own.
void note_panels(Plan& plan, const Access& matrix, BufferId packed, int64_t tile_n, int64_t depth);

/// A table in those panels, or else as it is.
Access table_in_panels(const Plan& plan, const Access& table);

}  // namespace ingot::cpu
