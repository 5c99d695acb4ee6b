// What the warps of a warpgroup product share: the order of its tiles, and its shared memory.
#pragma once

#include "backends/cuda/kernels/product_tile.cuh"
#include "backends/cuda/kernels/wgmma.cuh"

namespace ingot::rt {

struct TileWalk {
  Index batches;
  Index runs_backwards;
};

/// A block's tiles, and its steps along K in each.
template <WarpgroupProductConfig config>
struct TileSchedule {
  unsigned down, across, tiles;
  bool runs_backwards;
  int first_step, steps;

  INGOT_DEVICE TileSchedule(TileWalk walk, ProductSizes sizes)
      : down(static_cast<unsigned>(ceil_div(sizes.m, config.tile_m))),
        across(static_cast<unsigned>(ceil_div(sizes.n, config.tile_n))),
        tiles(static_cast<unsigned>(walk.batches) * down * across),
        runs_backwards(walk.runs_backwards != 0) {
    const auto all_steps = static_cast<int>(ceil_div(sizes.k, config.tile_k));
    first_step = all_steps * rank() / config.splits;
    steps = all_steps * (rank() + 1) / config.splits - first_step;
  }

  static INGOT_DEVICE int rank() { return static_cast<int>(blockIdx.x % config.splits); }

  /// Calls `take(corner, number)` for this block's tiles. A cluster has one.
  template <class Take>
  INGOT_DEVICE void for_each_tile(Take take) const {
    if constexpr (config.splits > 1) {
      take(corner(blockIdx.x / config.splits), 0);
    } else {
#pragma unroll 1
      for (int number = 0; has_tile(number); ++number)
        take(corner(blockIdx.x + number * gridDim.x), number);
    }
  }

  INGOT_DEVICE bool has_tile(int number) const { return blockIdx.x + number * gridDim.x < tiles; }

  INGOT_DEVICE Index first_row() const {
    return runs_backwards ? Index{down - 1} * config.tile_m : 0;
  }

  /// Tiles are numbered down the columns of bands of rows, so that those that run together share
  /// most of both operands in the cache.
  INGOT_DEVICE Lanes<1> corner(unsigned tile) const {
    constexpr unsigned band_rows = 16 * config.teams / config.slabs;
    if (runs_backwards) tile = tiles - 1 - tile;
    const unsigned batch = tile / (down * across), in_batch = tile % (down * across);
    const unsigned first_row = in_batch / (band_rows * across) * band_rows;
    const unsigned in_band = in_batch - first_row * across,
                   rows = ::min(down - first_row, band_rows);
    return {batch, Index{first_row + in_band % rows} * config.tile_m,
            Index{in_band / rows} * config.tile_n};
  }
};

/// A ring of stages in shared memory, and a thread's place in it.
template <class T, WarpgroupProductConfig config>
class StageRing {
 public:
  int stage = 0, turn = 0;

  INGOT_DEVICE void advance() {
    if (++stage == config.stages) stage = 0, ++turn;
  }

  INGOT_DEVICE void skip(int steps) {
    turn += (stage + steps) / config.stages;
    stage = (stage + steps) % config.stages;
  }

  INGOT_DEVICE T* a(int i) const {
    return reinterpret_cast<T*>(memory_ + i * config.stage_bytes());
  }
  INGOT_DEVICE T* b(int i) const { return a(i) + config.tile_m * config.tile_k; }
  INGOT_DEVICE float* inbox() const { return reinterpret_cast<float*>(a(config.stages)); }
  INGOT_DEVICE Barrier& filled(int i) const { return barriers()[i]; }
  INGOT_DEVICE Barrier& vacated(int i) const { return barriers()[config.stages + i]; }
  INGOT_DEVICE Barrier& delivered() const { return barriers()[2 * config.stages]; }

  /// For all threads of the cluster. `copiers` arrive with each stage of A.
  INGOT_DEVICE void initialize(int copiers) const {
    const int i = thread_index();
    if (i < config.stages) {
      filled(i).initialize(copiers + 1);  // One more arrives with the weights.
      vacated(i).initialize(config.multipliers() / warp_size);
    }
    if (config.splits > 1 && i == warp_size) {
      delivered().initialize(1);
      delivered().arrive_expecting(config.inbox_bytes() / config.splits * (config.splits - 1));
    }
    __syncthreads();
    if (config.splits > 1) {
      arrive_at_cluster();
      await_cluster();
    }
  }

 private:
  INGOT_DEVICE Barrier* barriers() const {
    return reinterpret_cast<Barrier*>(memory_ + config.barriers_offset());
  }

  char* memory_ = ring_memory();
};

template <WarpgroupProductConfig config>
INGOT_DEVICE StatisticsTable statistics_table() {
  return {reinterpret_cast<float2*>(ring_memory() + config.statistics_offset()), config.slabs * 64};
}

}  // namespace ingot::rt
