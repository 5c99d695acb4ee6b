#include "plan/packing.h"

namespace ingot {

Recipe padded_to_multiple(const Recipe& x, int axis, int64_t multiple) {
  return x.padded(axis, ceil_div(x.shape()[axis], multiple).value() * multiple);
}

Recipe in_tiles(const Recipe& matrices, int64_t tile_rows, int64_t tile_columns, TileOrder order) {
  const Recipe whole =
      padded_to_multiple(padded_to_multiple(matrices, 1, tile_rows), 2, tile_columns);
  const int64_t batch = whole.shape()[0], down = whole.shape()[1] / tile_rows,
                across = whole.shape()[2] / tile_columns;
  return whole.reshaped({batch, down, tile_rows, across, tile_columns})
      .transposed(order == TileOrder::along_rows ? Axes{0, 1, 3, 2, 4} : Axes{0, 3, 1, 2, 4})
      .reshaped({batch, down * across, tile_rows, tile_columns});
}

Recipe shuffled(const Recipe& tiles, int64_t run,
                const std::function<int64_t(int64_t, int64_t)>& offset) {
  const Extents& shape = tiles.shape();
  const int64_t runs = shape[2] * shape[3] / run;
  std::vector<int32_t> sources(runs);
  for (int32_t i = 0; i < runs; ++i)
    sources.at(offset(i * run / shape[3], i * run % shape[3]) / run) = i;
  return tiles.reshaped({shape[0] * shape[1], runs, run})
      .picked(1, Tensor::of({runs}, sources))
      .reshaped(shape);
}

}  // namespace ingot
