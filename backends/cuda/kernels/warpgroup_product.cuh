// 16-bit and 8-bit products with weights, on Hopper's tensor cores, which read both operands from
// shared memory. Four warps copy, and run ahead into the block's next tile while the others
// multiply.
//
// The weights are stored as shared memory must hold them, so a tile of them is one bulk copy, and
// the first ones arrive while the kernel before still runs. The copy engine also reads A if that is
// a plain matrix, or the patches of plain images. If not, threads copy it, so it may be any view.
#pragma once

#include "backends/cuda/kernels/tile_reader.cuh"
#include "backends/cuda/kernels/warpgroup_multiply.cuh"

namespace ingot::rt {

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

/// With two slabs, few registers are left to copy with, and only a misaligned tensor needs them.
template <WarpgroupProductConfig config, class A>
INGOT_DEVICE auto reader_for(A a, Lanes<1> corner, ProductSizes sizes) {
  if constexpr (config.slabs > 1)
    return ElementReader<config.copiers, config.tile_m, config.tile_k, A>{a, corner, sizes.m,
                                                                          sizes.k};
  else
    return TileReader<config.copiers, config.tile_m, config.tile_k, A>(a, corner, sizes.m, sizes.k);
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
        } else if (corner.row == schedule.first_row()) {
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
    const auto reader = reader_for<config>(a, corner, sizes);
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

/// `a` is a row operand, and `y` is the view that `sink` stores to. K has a step for each split.
template <WarpgroupProductConfig config, class A, class T, class Output, class Sink,
          class Norms = FoldedNorms<>>
INGOT_DEVICE void warpgroup_product(TileWalk walk, ProductSizes sizes, A a, Panels<T> b, Output y,
                                    Sink sink, Norms norms = {}) {
  const TileSchedule<config> schedule(walk, sizes);
  copy_and_multiply<T>(schedule, sizes, y, sink, norms, map_of(a) ? 1 : config.copiers,
                       [&] { copy_operands(schedule, sizes, a, b); });
}

}  // namespace ingot::rt
