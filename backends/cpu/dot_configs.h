// Which tiles and blocks suit a product of bytes; see kernels/dot_product.h.
#pragma once

#include "backends/cpu/kernels/dot_limits.h"
#include "ops/recipe.h"
#include "targets/dot_products.h"

namespace ingot::cpu {

struct DotConfig {
  int rows, vectors, columns;  ///< Of a tile.
  int64_t chunks, block_tiles, span;
  bool is_tiled = false;  ///< Whether it runs on tile registers.
};

DotConfig byte_config(int64_t k, const DeviceProfile& profile);
DotConfig block_config(int64_t k, int bits, const DeviceProfile& profile);

/// `ByteWeights::windows`, for i8 rows in whole chunks.
Tensor activation_windows(const Recipe& rows);

}  // namespace ingot::cpu
