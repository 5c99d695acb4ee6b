#pragma once

#include "plan/packing.h"

namespace ingot::cpu {

/// [batches, K, N] in panels of K by `tile_n`, the order in which products read them.
inline Recipe in_panels(const Recipe& b, int64_t tile_n) {
  return in_tiles(b, std::max<int64_t>(b.shape()[1], 1), tile_n, TileOrder::along_rows);
}

}  // namespace ingot::cpu
