// The layouts that kernels want their weights in.
#pragma once

#include "ops/recipe.h"

namespace ingot {

enum class TileOrder : uint8_t { along_rows, down_columns };

/// Matrices [batch, rows, columns] as [batch, tiles, tile_rows, tile_columns], padded with zeros.
Recipe in_tiles(const Recipe& matrices, int64_t tile_rows, int64_t tile_columns, TileOrder order);

/// Within each of those tiles, moves each run of elements to `offset(row, column)` of its first.
Recipe shuffled(const Recipe& tiles, int64_t run,
                const std::function<int64_t(int64_t, int64_t)>& offset);

/// With zeros up to a multiple of that size along the axis.
Recipe padded_to_multiple(const Recipe& x, int axis, int64_t multiple);

}  // namespace ingot
