// The warps of a warpgroup product that multiply, whatever fills their stages.
#pragma once

#include "backends/cuda/kernels/panel_drain.cuh"

namespace ingot::rt {

template <class T, WarpgroupProductConfig config, class Output, class Sink, class Norms>
INGOT_DEVICE void multiply_tiles(TileSchedule<config> schedule, ProductSizes sizes, Output y,
                                 Sink sink, Norms norms) {
  constexpr int tile_n = config.tile_n, own_rows = config.tile_m / config.splits;
  StageRing<T, config> ring;
  const int first_own_row = PanelSums<config>::first_row();
  schedule.for_each_tile([&](Lanes<1> corner, int number) {
    corner.row += schedule.rank() * own_rows;
    const auto result =
        result_tile<own_rows, tile_n, config.multipliers()>(corner, sizes, y, sink, norms.after);
    if (number == 0) {
      if constexpr (config.has_outbox) {
        if (thread_index() == 0 && y.map->is_valid != 0) prefetch_description(*y.map);
      }
      result.prefetch_first_row();
      await_earlier_kernels();
    }
    constexpr bool takes_turns = config.teams > 1;
    if (takes_turns && number % 2 != warpgroup_index()) return ring.skip(schedule.steps);
    constexpr int group_rows = min(own_rows, 64);
    const Index first_row =
        corner.row + (own_rows > 64 * config.slabs ? warpgroup_index() * 64 : 0);
    const auto moments = generate<config.slabs>(
        [&](int slab) { return norms.before.template request<group_rows>(first_row + slab * 64); });
    const auto publish_statistics = [&] {
#pragma unroll
      for (int slab = 0; slab < config.slabs; ++slab)
        norms.before.template publish<group_rows>(first_row + slab * 64, moments[slab]);
    };
    PanelSums<config> sums;
    PanelDrain<config, decltype(result)> drain{result, first_own_row};
    if constexpr (!result.is_small) result.prefetch_all();
    // These warps wait anyway, for the first stage or for the other team.
    if (takes_turns || (result.is_small && number == 0)) result.touch();
    constexpr bool has_time = config.tile_m == 64 * config.slabs || config.splits > 1;
    if (has_time) publish_statistics();
    if (takes_turns && number > 0) take_turn_as(warpgroup_index());
    const auto meanwhile = [&](int step) {
      if (!takes_turns && !result.is_small && step == 0) result.touch();
      drain.fetch_in(step, schedule.steps);
    };
    sums.add_steps(ring, schedule.steps, takes_turns && schedule.has_tile(number + 1), meanwhile);
    drain.fetch_rest(schedule.steps);
    if (!has_time) publish_statistics();
    if constexpr (config.splits == 1) {
#pragma unroll 1
      for (int slab = 1;; ++slab) {
        drain.finish(sums);
        if (slab == config.slabs) break;  // Here, so that no registers move in vain.
        sums.drop_slab();
        drain.top += 64;
      }
    } else {
      sums.send(ring, schedule.rank());
      ring.delivered().await(0);
      arrive_at_cluster();
      result.drain(SharedSums<own_rows, tile_n, config.splits, tile_n>{ring.inbox()});
      await_cluster();  // No block may end while its sums are on their way.
    }
  });
  if constexpr (config.has_outbox) await_reads_of_own_stores();
}

/// Four warps call `copy`, of which `copiers` threads arrive with each stage of A. One more arrives
/// with B.
template <class T, WarpgroupProductConfig config, class Output, class Sink, class Norms, class Copy>
INGOT_DEVICE void copy_and_multiply(TileSchedule<config> schedule, ProductSizes sizes, Output y,
                                    Sink sink, Norms norms, int copiers, Copy copy) {
  constexpr int warpgroups = config.teams * config.multipliers() / config.copiers;
  // A block of three warpgroups that has the multiprocessor to itself starts with 168 registers.
  constexpr bool trades_registers = warpgroups == 2 && config.slabs * config.tile_n > 128;
  StageRing<T, config>().initialize(copiers);
  if (warpgroup_index() == warpgroups) {
    if constexpr (trades_registers) lower_registers_to<config.slabs == 1 ? 88 : 40>();
    copy();
    if constexpr (config.splits > 1) {
      arrive_at_cluster();
      await_cluster();
    }
  } else {
    if constexpr (trades_registers) raise_registers_to<config.slabs == 1 ? 208 : 232>();
    multiply_tiles<T>(schedule, sizes, y, sink, norms);
  }
}

}  // namespace ingot::rt
