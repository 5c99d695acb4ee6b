// The warps of a warpgroup product that multiply, whatever fills their stages.
#pragma once

#include "backends/cuda/kernels/warpgroup_pipeline.cuh"

namespace ingot::rt {

/// A thread's sums, which the order of the weights makes vectors of 8 columns in two rows.
template <int tile_m, int tile_n>
struct PanelSums {
  static constexpr int width = 8, vectors = tile_n / 16;

  float fragments[tile_n / 8][4] = {};
  uint4 fetched[vectors] = {};  ///< See read_ahead.cuh.

  static INGOT_DEVICE int row(int i) {
    return warp_index() * 16 % tile_m + i % 2 * 8 + lane_index() / 4;
  }
  static INGOT_DEVICE int column(int i) { return i / 2 * 32 + lane_index() % 4 * width; }
  INGOT_DEVICE Vec<float, width> vector(int i) const {
    return generate<width>([&](int j) { return fragments[i / 2 * 4 + j / 2][i % 2 * 2 + j % 2]; });
  }

  template <class T, WarpgroupProductConfig config>
  INGOT_DEVICE void add_steps(StageRing<T, config>& ring, int steps, bool other_team_follows) {
    constexpr bool a_across = config.a_lines == PanelLines::across_k,
                   b_across = config.b_lines == PanelLines::across_k;
    constexpr int panel_bytes = config.tile_k * config.line_bytes;
    const uint32_t first_a =
        panel_descriptor(ring.a(0) + warpgroup_index() * 64 % tile_m * config.tile_k,
                         a_across ? panel_bytes : vector_bytes);
    const uint32_t first_b = panel_descriptor(ring.b(0), b_across ? panel_bytes : vector_bytes);
    const auto vacate_last_stage = [&] {
      if (lane_index() == 0)
        ring.vacated((ring.stage == 0 ? config.stages : ring.stage) - 1).arrive();
    };
    pin(fragments);
#pragma unroll 1
    for (int step = 0; step < steps; ++step, ring.advance()) {
      const int shift = ring.stage * (config.stage_bytes() / vector_bytes);
      ring.filled(ring.stage).await(ring.turn);
      begin_product_group();
#pragma unroll
      for (int k = 0; k < config.tile_k; k += 16) {  // Descriptors count in vectors.
        start_product<T, true, a_across, b_across>(fragments,
                                                   first_a + shift + (a_across ? k * 8 : k / 8),
                                                   first_b + shift + (b_across ? k * 8 : k / 8));
      }
      end_product_group();
      await_product_groups<1>();
      if (step > 0) vacate_last_stage();
    }
    if (other_team_follows) give_turn_to(1 - warpgroup_index());
    await_product_groups<0>();
    pin(fragments);
    if (config.splits == 1) vacate_last_stage();
    if constexpr (config.b_lines != PanelLines::packed) collect_neighbours();
  }

  /// Does what the order of packed weights would have: each four lanes transpose their fragments.
  INGOT_DEVICE void collect_neighbours() {
#pragma unroll
    for (int mask = 1; mask <= 2; ++mask) {
      const bool is_upper = (lane_index() & mask) != 0;
#pragma unroll
      for (int i = 0; i < tile_n / 2; ++i) {
        if ((i / 4 & mask) != 0) continue;
        float &low = fragments[i / 4][i % 4], &high = fragments[i / 4 + mask][i % 4];
        const float taken = exchange(is_upper ? low : high, mask);
        low = is_upper ? taken : low;
        high = is_upper ? high : taken;
      }
    }
  }

  /// Where vector `i` lies in a ResultTile. One that is outside repeats the last row or column.
  template <class Result>
  static INGOT_DEVICE auto place(const Result& result, int i) {
    constexpr int fan = Result::fan;
    return Lanes<width / fan>{
        result.corner.batch, result.corner.row + ::min(row(i), result.present_rows() - 1),
        result.corner.column + ::min(column(i) / fan, result.present_columns() - width / fan)};
  }

  /// The widest tiles have no registers to spare, small ones find all in L1, and a cluster deals
  /// out its rows anew.
  template <class Result>
  static constexpr bool reads_ahead =
      Result::fan == 1 && tile_n <= 192 && !Result::is_small && Result::height == tile_m;

  template <class Result>
  INGOT_DEVICE void fetch_operands(const Result& result) {
    if constexpr (reads_ahead<Result>) {
      if (!result.template has_vectors<width>()) return;
#pragma unroll
      for (int i = 0; i < vectors; ++i) fetched[i] = fetch_ahead(result.sink, place(result, i));
    } else if constexpr (!Result::is_small) {
      result.prefetch_all();
    }
  }

  /// Straight from the registers to a ResultTile.
  template <class Result>
  INGOT_DEVICE void drain(const Result& result) const {
    using Output = decltype(result.y);
    const Lanes<1> corner = result.corner;
    const int rows = result.present_rows(), columns = result.present_columns();
    if (warp_index() * 16 % tile_m >= rows) return;
    constexpr int fan = Result::fan, results_width = width / fan;
    if (result.template has_vectors<results_width>()) {
      constexpr int in_flight = vectors <= 8                           ? vectors
                                : reads_ahead<Result> && vectors == 12 ? 4
                                                                       : vectors / 2;
      const auto supplied = [&](int i) {
        if constexpr (reads_ahead<Result>)
          return SuppliedLanes{place(result, i), fetched[i]};
        else
          return place(result, i);
      };
#pragma unroll
      for (int first = 0; first < vectors; first += in_flight) {
        const auto results = generate<in_flight>([&](int i) {
          return result_of<Output>(result.sink, vector(first + i), supplied(first + i));
        });
#pragma unroll
        for (int i = first; i < first + in_flight; ++i)
          result.store(place(result, i), results[i - first],
                       row(i) < rows && column(i) / fan < columns);
      }
    } else {
      // This copy lives in local memory, where a loop can index it.
      const auto all = generate<vectors>([&](int i) { return vector(i); });
#pragma unroll 1
      for (int i = 0; i < vectors; ++i) {
        const int count = row(i) < rows ? ::min(columns - column(i) / fan, results_width) : 0;
        const Index own_row = corner.row + row(i), first = corner.column + column(i) / fan;
        StripMoments moments;
#pragma unroll 1
        for (int j = 0; j < count; ++j) {
          const Lanes<1> at{corner.batch, own_row, first + j};
          const auto x = result_of<Output>(
              result.sink, generate<fan>([&](int e) { return all[i][j * fan + e]; }), at);
          at.store_packed(result.y, x);
          if constexpr (Result::records_moments) moments.add(x);
        }
        if constexpr (Result::records_moments)
          result.recorder.template record<width>(moments, own_row, first, count > 0);
      }
    }
  }

  /// Each block of the cluster gets its share of the rows, as layer number `rank` of its inbox.
  /// They leave from the stages, since a few bulk copies are faster than many remote stores.
  template <class T, WarpgroupProductConfig config>
  INGOT_DEVICE void send(const StageRing<T, config>& ring, int rank) const {
    constexpr int share = config.tile_m / config.splits, piece = min(share, 16);
    static_assert(config.inbox_bytes() <= config.stages * config.stage_bytes());
    auto* const outbox = reinterpret_cast<float*>(ring.a(0));
    sync_first<config.multipliers()>();
#pragma unroll
    for (int i = 0; i < vectors; ++i) {
      // A block cannot send to itself. Its own rows have the same place in the inbox.
      float* box = row(i) / share == rank ? ring.inbox() : outbox;
      store_vector(box + row(i) * tile_n + column(i), vector(i));
    }
    publish_to_async_units();
    __syncwarp();
    const int first = warp_index() * 16 + lane_index() * piece;
    if (lane_index() < 16 / piece && first / share != rank) {
      ring.delivered().send(first / share, ring.inbox() + (rank * share + first % share) * tile_n,
                            outbox + first * tile_n, piece * tile_n * sizeof(float));
    }
    sync_first<config.multipliers()>();
  }
};

template <class T, WarpgroupProductConfig config, class Output, class Sink, class Norms>
INGOT_DEVICE void multiply_tiles(TileSchedule<config> schedule, ProductSizes sizes, Output y,
                                 Sink sink, Norms norms) {
  constexpr int tile_n = config.tile_n, own_rows = config.tile_m / config.splits;
  StageRing<T, config> ring;
  schedule.for_each_tile([&](Lanes<1> corner, int number) {
    corner.row += schedule.rank() * own_rows;
    const auto result =
        result_tile<own_rows, tile_n, config.multipliers()>(corner, sizes, y, sink, norms.after);
    if (number == 0) {
      result.prefetch_first_row();
      await_earlier_kernels();
    }
    constexpr bool takes_turns = config.teams > 1;
    if (takes_turns && number % 2 != warpgroup_index()) return ring.skip(schedule.steps);
    constexpr int group_rows = min(own_rows, 64);
    const Index first_row = corner.row + (own_rows > 64 ? warpgroup_index() * 64 : 0);
    const auto moments = norms.before.template request<group_rows>(first_row);
    PanelSums<config.tile_m, tile_n> sums;
    sums.fetch_operands(result);
    // These warps wait anyway, for the first stage or for the other team.
    if (number == 0 || takes_turns) result.touch();
    constexpr bool has_time = config.tile_m == 64 || config.splits > 1;
    if (has_time) norms.before.template publish<group_rows>(first_row, moments);
    if (takes_turns && number > 0) take_turn_as(warpgroup_index());
    sums.add_steps(ring, schedule.steps, takes_turns && schedule.has_tile(number + 1));
    if (!has_time) norms.before.template publish<group_rows>(first_row, moments);
    if constexpr (config.splits == 1) {
      sums.drain(result);
    } else {
      sums.send(ring, schedule.rank());
      ring.delivered().await(0);
      arrive_at_cluster();
      result.drain(SharedSums<own_rows, tile_n, config.splits, tile_n>{ring.inbox()});
      await_cluster();  // No block may end while its sums are on their way.
    }
  });
}

/// Four warps call `copy`, of which `copiers` threads arrive with each stage of A. One more arrives
/// with B.
template <class T, WarpgroupProductConfig config, class Output, class Sink, class Norms, class Copy>
INGOT_DEVICE void copy_and_multiply(TileSchedule<config> schedule, ProductSizes sizes, Output y,
                                    Sink sink, Norms norms, int copiers, Copy copy) {
  // A block of three warpgroups that has the multiprocessor to itself starts with 168 registers.
  constexpr bool trades_registers = config.teams * config.tile_m == 128 && config.tile_n > 128;
  StageRing<T, config>().initialize(copiers);
  if (warpgroup_index() == config.teams * config.tile_m / 64) {
    if constexpr (trades_registers) lower_registers_to<88>();
    copy();
    if constexpr (config.splits > 1) {
      arrive_at_cluster();
      await_cluster();
    }
  } else {
    if constexpr (trades_registers) raise_registers_to<208>();
    multiply_tiles<T>(schedule, sizes, y, sink, norms);
  }
}

}  // namespace ingot::rt
