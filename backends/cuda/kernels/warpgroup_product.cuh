// 16-bit and 8-bit products with weights, on Hopper's tensor cores, which read both operands from
// shared memory. Four warps copy, and run ahead into the block's next tile while the others
// multiply.
//
// The weights are stored as shared memory must hold them, so a tile of them is one bulk copy, and
// the first ones arrive while the kernel before still runs. The copy engine also reads A if that is
// a plain matrix, or the patches of plain images. If not, threads copy it, so it may be any view.
#pragma once

#include "backends/cuda/kernels/tile_reader.cuh"
#include "backends/cuda/kernels/warpgroup_pipeline.cuh"

namespace ingot::rt {

/// A row operand that comes with a RowMap.
template <class Rows>
struct MappedRows : Rows {
  const RowMap* map;
};

template <class Rows>
INGOT_DEVICE MappedRows<Rows> mapped_rows(Rows rows, const RowMap& map) {
  return {rows, &map};
}

/// Null if threads must copy the operand.
template <class A>
INGOT_DEVICE const RowMap* map_of(const A& a) {
  if constexpr (requires { a.map; }) return a.map->is_valid != 0 ? a.map : nullptr;
  return nullptr;
}

/// Returns the function that has the copy engine fetch the panel at some k of the rows from `row`
/// on.
template <class A>
INGOT_DEVICE auto prepare_panels(const A& a, const RowMap& map, Index row) {
  if constexpr (requires { a.window; }) {
    const auto& window = a.window;
    const auto corner = window.corner(row);
    const auto image = divide(row, window.axes[1].outputs * window.axes[2].outputs).quotient;
    return [&, corner, image](Barrier& filled, void* to, unsigned k) {
      const auto tap = window.tap(k / A::channels);
      filled.copy_patches(to, map,
                          make_int4(k % A::channels, corner.position[2], corner.position[1], image),
                          make_ushort2(tap.shift[2], tap.shift[1]));
    };
  } else {
    return [&map, row](Barrier& filled, void* to, int k) {
      filled.copy_panel(to, map, 0, static_cast<int>(row), k);
    };
  }
}

template <WarpgroupProductConfig config, class A, class T>
INGOT_DEVICE void copy_operands(TileSchedule<config> schedule, ProductSizes sizes, A a,
                                Panels<T> b) {
  constexpr int tile_k = config.tile_k;
  const int member = thread_index() % config.copiers;
  const RowMap* const map = map_of(a);
  if (map && member == 0) prefetch_description(*map);
  StageRing<T, config> ring;
  schedule.for_each_tile([&](Lanes<1> corner, int number) {
    const bool is_first = number == 0;
    // Lines past the weights' end are left as they are: they only reach sums that nobody reads.
    const auto b_bytes =
        static_cast<int>(min(b.layout.rows() - corner.column, config.tile_n)) * config.line_bytes;
    const T* first_panel = settled(b.at(corner.batch, corner.column, schedule.first_step * tile_k));
    const auto panel = [&](int step) { return first_panel + step * b.layout.rows() * tile_k; };
    const auto copy_b = [&](int step, int stage) {
      ring.filled(stage).start_copy(ring.b(stage), panel(step), b_bytes);
    };
    const int early_steps = is_first ? ::min(config.stages, schedule.steps) : 0;
    if (is_first) {
#pragma unroll 1
      for (int step = lane_index() * 4 + member / warp_size; step < schedule.steps;
           step += config.copiers) {
        if (step < early_steps) {
          copy_b(step, step);
        } else if (corner.row == 0) {
          prefetch_bulk(panel(step), b_bytes);
        }
      }
    }
    if (map) {
      const auto copy_a = prepare_panels(a, *map, corner.row);
      if (is_first) await_earlier_kernels();
#pragma unroll 1
      for (int step = 0; member < warp_size && step < schedule.steps; ++step, ring.advance()) {
        if (ring.turn > 0) ring.vacated(ring.stage).await(ring.turn - 1);
        if (member > 0) continue;
        ring.filled(ring.stage).arrive_expecting(config.tile_m * config.line_bytes);
        copy_a(ring.filled(ring.stage), ring.a(ring.stage), (schedule.first_step + step) * tile_k);
        if (step >= early_steps) copy_b(step, ring.stage);
      }
      return;
    }
    const TileReader<config.copiers, config.tile_m, tile_k, A> reader(a, corner, sizes.m, sizes.k);
    if (is_first) await_earlier_kernels();

    const auto copy_steps = [&](auto arrive) {
#pragma unroll 1
      for (int step = 0; step < schedule.steps; ++step, ring.advance()) {
        if (ring.turn > 0) ring.vacated(ring.stage).await(ring.turn - 1);
        reader.copy((schedule.first_step + step) * tile_k, [&](int line, int column) {
          return ring.a(ring.stage) + line * tile_k + PanelLayout::in_line(line, column);
        });
        arrive(ring.filled(ring.stage));
        if (step >= early_steps && member == (step & 3) * warp_size) copy_b(step, ring.stage);
      }
    };
    if (reader.copies_asynchronously()) {
      copy_steps([](Barrier& filled) { filled.arrive_with_copies(); });
    } else {
      copy_steps([](Barrier& filled) {
        publish_to_async_units();
        filled.arrive();
      });
    }
  });
  end_copy_group();
  await_own_copy_groups<0>();
}

/// A thread's sums, which the order of the weights makes vectors of 8 columns in two rows.
template <int tile_m, int tile_n>
struct PanelSums {
  static constexpr int width = 8, vectors = tile_n / 16;

  float fragments[tile_n / 8][4] = {};

  static INGOT_DEVICE int row(int i) {
    return warp_index() * 16 % tile_m + i % 2 * 8 + lane_index() / 4;
  }
  static INGOT_DEVICE int column(int i) { return i / 2 * 32 + lane_index() % 4 * width; }
  INGOT_DEVICE Vec<float, width> vector(int i) const {
    return generate<width>([&](int j) { return fragments[i / 2 * 4 + j / 2][i % 2 * 2 + j % 2]; });
  }

  template <class T, WarpgroupProductConfig config>
  INGOT_DEVICE void add_steps(StageRing<T, config>& ring, int steps, bool other_team_follows) {
    const uint32_t first_a =
        panel_descriptor(ring.a(0) + warpgroup_index() * 64 % tile_m * config.tile_k);
    const uint32_t first_b = panel_descriptor(ring.b(0));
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
      for (int k = 0; k < config.tile_k; k += 16)  // Descriptors count in vectors.
        start_product<T>(fragments, first_a + shift + k / 8, first_b + shift + k / 8);
      end_product_group();
      await_product_groups<1>();
      if (step > 0) vacate_last_stage();
    }
    if (other_team_follows) give_turn_to(1 - warpgroup_index());
    await_product_groups<0>();
    pin(fragments);
    if (config.splits == 1) vacate_last_stage();
  }

  /// Straight from the registers to a ResultTile.
  template <class Result>
  INGOT_DEVICE void drain(const Result& result) const {
    using Output = decltype(result.y);
    const Lanes<1> corner = result.corner;
    const auto rows = static_cast<int>(min(result.sizes.m - corner.row, INT32_MAX));
    const int columns = result.present_columns();
    constexpr int fan = Result::fan, results_width = width / fan;
    if (result.template has_vectors<results_width>()) {
      constexpr int in_flight = vectors > 8 ? vectors / 2 : vectors;
      const auto clamped = [&](int i) {
        return Lanes<results_width>{
            corner.batch, corner.row + ::min(row(i), rows - 1),
            corner.column + ::min(column(i) / fan, columns - results_width)};
      };
#pragma unroll
      for (int first = 0; first < vectors; first += in_flight) {
        const auto results = generate<in_flight>([&](int i) {
          return result_of<Output>(result.sink, vector(first + i), clamped(first + i));
        });
#pragma unroll
        for (int i = first; i < first + in_flight; ++i) {
          if (row(i) < rows && column(i) / fan < columns)
            clamped(i).store_packed(result.y, results[i - first]);
        }
      }
    } else {
      // This copy lives in local memory, where a loop can index it.
      const auto all = generate<vectors>([&](int i) { return vector(i); });
#pragma unroll 1
      for (int i = 0; i < vectors; ++i) {
        const int count = row(i) < rows ? ::min(columns - column(i) / fan, results_width) : 0;
#pragma unroll 1
        for (int j = 0; j < count; ++j) {
          const Lanes<1> at{corner.batch, corner.row + row(i), corner.column + column(i) / fan + j};
          result.sink(generate<fan>([&](int e) { return all[i][j * fan + e]; }), at);
        }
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

template <class T, WarpgroupProductConfig config, class Output, class Sink>
INGOT_DEVICE void multiply_tiles(TileSchedule<config> schedule, ProductSizes sizes, Output y,
                                 Sink sink) {
  constexpr int tile_n = config.tile_n, own_rows = config.tile_m / config.splits;
  StageRing<T, config> ring;
  schedule.for_each_tile([&](Lanes<1> corner, int number) {
    corner.row += schedule.rank() * own_rows;
    const auto result = result_tile<own_rows, tile_n, config.multipliers()>(corner, sizes, y, sink);
    if (number == 0) {
      result.prefetch_first_row();
      await_earlier_kernels();
      result.touch();
    }
    constexpr bool takes_turns = config.teams > 1;
    if (takes_turns && number % 2 != warpgroup_index()) return ring.skip(schedule.steps);
    if (takes_turns && number > 0) take_turn_as(warpgroup_index());
    PanelSums<config.tile_m, tile_n> sums;
    sums.add_steps(ring, schedule.steps, takes_turns && schedule.has_tile(number + 1));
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

/// `a` is a row operand, and `y` is the view that `sink` stores to. K has a step for each split.
template <WarpgroupProductConfig config, class A, class T, class Output, class Sink>
INGOT_DEVICE void warpgroup_product(Index batches, ProductSizes sizes, A a, Panels<T> b, Output y,
                                    Sink sink) {
  // A block of three warpgroups that has the multiprocessor to itself starts with 168 registers.
  constexpr bool trades_registers = config.teams * config.tile_m == 128 && config.tile_n > 128;
  const TileSchedule<config> schedule(batches, sizes);
  StageRing<T, config>().initialize(map_of(a) ? 1 : config.copiers);
  if (warpgroup_index() == config.teams * config.tile_m / 64) {
    if constexpr (trades_registers) lower_registers_to<88>();
    copy_operands(schedule, sizes, a, b);
    if constexpr (config.splits > 1) {
      arrive_at_cluster();
      await_cluster();
    }
  } else {
    if constexpr (trades_registers) raise_registers_to<208>();
    multiply_tiles<T>(schedule, sizes, y, sink);
  }
}

}  // namespace ingot::rt
