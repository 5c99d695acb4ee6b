// The sums of a warpgroup product, in the registers of the warps that multiply.
#pragma once

#include "backends/cuda/kernels/warpgroup_pipeline.cuh"

namespace ingot::rt {

/// A thread's sums, which the order of the weights makes vectors of 8 columns in two rows of each
/// slab.
template <WarpgroupProductConfig config>
struct PanelSums {
  static constexpr int tile_n = config.tile_n, width = 8, vectors = tile_n / 16;

  float fragments[config.slabs][tile_n / 8][4] = {};

  /// Of the warp's 16 in the first slab. Branches on it must not look divergent.
  static INGOT_DEVICE int first_row() {
    return uniform(warp_index()) * 16 % (config.tile_m / config.slabs);
  }
  static INGOT_DEVICE int row_in_warp(int i) { return i % 2 * 8 + lane_index() / 4; }
  static INGOT_DEVICE int column(int i) { return i / 2 * 32 + lane_index() % 4 * width; }

  /// Of the first slab.
  INGOT_DEVICE Vec<float, width> vector(int i) const {
    return generate<width>(
        [&](int j) { return fragments[0][i / 2 * 4 + j / 2][i % 2 * 2 + j % 2]; });
  }

  /// The last slab takes the first one's place, so that one copy of an epilogue serves both.
  INGOT_DEVICE void drop_slab() {
#pragma unroll
    for (int i = 0; i < tile_n / 2; ++i)
      fragments[0][i / 4][i % 4] = fragments[config.slabs - 1][i / 4][i % 4];
  }

  /// `meanwhile` is called with each step, while its products run.
  template <class T, class Meanwhile>
  INGOT_DEVICE void add_steps(StageRing<T, config>& ring, int steps, bool other_team_follows,
                              Meanwhile meanwhile) {
    const uint32_t first_a = panel_descriptor(ring.a(0) + first_row_of_group() * config.tile_k,
                                              a_across ? panel_bytes : vector_bytes);
    const uint32_t first_b = panel_descriptor(ring.b(0), b_across ? panel_bytes : vector_bytes);
    const auto vacate_last_stage = [&] {
      if (lane_index() == 0)
        ring.vacated((ring.stage == 0 ? config.stages : ring.stage) - 1).arrive();
    };
    pin_all();
#pragma unroll 1
    for (int step = 0; step < steps; ++step, ring.advance()) {
      const int shift = ring.stage * (config.stage_bytes() / vector_bytes);
      ring.filled(ring.stage).await(ring.turn);
      start_step<T>(first_a + shift, first_b + shift);
      await_product_groups<1>();
      if (step > 0) vacate_last_stage();
      meanwhile(step);
    }
    if (other_team_follows) give_turn_to(1 - warpgroup_index());
    await_product_groups<0>();
    pin_all();
    if (config.splits == 1) vacate_last_stage();
    if constexpr (config.b_lines != PanelLines::packed) collect_neighbours();
  }

  /// Each block of the cluster gets its share of the rows, as layer number `rank` of its inbox.
  /// They leave from the stages, since a few bulk copies are faster than many remote stores.
  template <class T>
  INGOT_DEVICE void send(const StageRing<T, config>& ring, int rank) const {
    constexpr int share = config.tile_m / config.splits, piece = min(share, 16);
    static_assert(config.inbox_bytes() <= config.stages * config.stage_bytes());
    auto* const outgoing = reinterpret_cast<float*>(ring.a(0));
    sync_first<config.multipliers()>();
#pragma unroll
    for (int i = 0; i < vectors; ++i) {
      const int row = warp_index() * 16 + row_in_warp(i);
      // A block cannot send to itself. Its own rows have the same place in the inbox.
      float* box = row / share == rank ? ring.inbox() : outgoing;
      store_vector(box + row * tile_n + column(i), vector(i));
    }
    publish_to_async_units();
    __syncwarp();
    const int first = warp_index() * 16 + lane_index() * piece;
    if (lane_index() < 16 / piece && first / share != rank) {
      ring.delivered().send(first / share, ring.inbox() + (rank * share + first % share) * tile_n,
                            outgoing + first * tile_n, piece * tile_n * sizeof(float));
    }
    sync_first<config.multipliers()>();
  }

 private:
  static constexpr bool a_across = config.a_lines == PanelLines::across_k,
                        b_across = config.b_lines == PanelLines::across_k;
  static constexpr int panel_bytes = config.tile_k * config.line_bytes;

  static INGOT_DEVICE int first_row_of_group() {
    return warpgroup_index() * 64 % (config.tile_m / config.slabs);
  }

  /// Descriptors count in vectors.
  template <class T>
  INGOT_DEVICE void start_step(uint32_t a, uint32_t b) {
    begin_product_group();
#pragma unroll
    for (int k = 0; k < config.tile_k; k += 16) {
#pragma unroll
      for (int slab = 0; slab < config.slabs; ++slab) {
        start_product<T, true, a_across, b_across>(
            fragments[slab], a + slab * panel_bytes / vector_bytes + (a_across ? k * 8 : k / 8),
            b + (b_across ? k * 8 : k / 8));
      }
    }
    end_product_group();
  }

  INGOT_DEVICE void pin_all() {
#pragma unroll
    for (auto& slab : fragments) pin(slab);
  }

  /// Does what the order of packed weights would have.
  INGOT_DEVICE void collect_neighbours() {
#pragma unroll
    for (auto& slab : fragments) {
#pragma unroll
      for (int i = 0; i < tile_n / 8; ++i)
        transpose_among_lanes<4, 1>([&](int j) -> float& { return slab[i / 4 * 4 + j][i % 4]; });
    }
  }
};

}  // namespace ingot::rt
