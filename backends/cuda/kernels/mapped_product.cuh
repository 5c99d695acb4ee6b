// 16-bit products on Hopper's tensor cores whose B is no constant. The copy engine reads both
// operands where they lie.
#pragma once

#include "backends/cuda/kernels/warpgroup_multiply.cuh"

namespace ingot::rt {

/// Starts to copy a stage of `rows` rows of the matrix at `place`.
template <PanelLines lines, int rows, class T>
INGOT_DEVICE void copy_rows(Barrier& filled, T* to, const RowMap& map, int place, int row, int k) {
  if constexpr (lines == PanelLines::along_k) {
    filled.copy_panel(to, map, place, row, k);
  } else {
#pragma unroll
    for (int i = 0; i < rows; i += PanelLayout::depth)
      filled.copy_panel(to + i * PanelLayout::depth, map, place, k, row + i);
  }
}

/// `a` and `b` are Mapped views.
template <WarpgroupProductConfig config, class A, class B, class Output, class Sink>
INGOT_DEVICE void mapped_product(TileWalk walk, ProductSizes sizes, A a, B b, Output y, Sink sink) {
  using T = ElementOf<A>;
  const TileSchedule<config> schedule(walk, sizes);
  StageRing<T, config> ring;
  const auto copy_tile = [&](Lanes<1> corner, int /*number*/) {
    const int in_a = a.vectors_before(corner.batch), in_b = b.vectors_before(corner.batch);
    const auto row = static_cast<int>(corner.row), column = static_cast<int>(corner.column);
#pragma unroll 1
    for (int k = 0; k < sizes.k; k += config.tile_k, ring.advance()) {
      if (ring.turn > 0) ring.vacated(ring.stage).await(ring.turn - 1);
      if (lane_index() > 0) continue;
      Barrier& filled = ring.filled(ring.stage);
      filled.arrive_expecting(config.stage_bytes());
      copy_rows<config.a_lines, config.tile_m>(filled, ring.a(ring.stage), *a.map, in_a, row, k);
      copy_rows<config.b_lines, config.tile_n>(filled, ring.b(ring.stage), *b.map, in_b, column, k);
    }
  };
  copy_and_multiply<T>(schedule, sizes, y, sink, FoldedNorms<>{}, 0, [&] {
    if (warp_index() % 4 != 0) return;
    if (lane_index() < 2) prefetch_description(lane_index() == 0 ? *a.map : *b.map);
    await_earlier_kernels();
    schedule.for_each_tile(copy_tile);
  });
}

}  // namespace ingot::rt
