// How a warp of a warpgroup product ends a tile: the epilogue runs on its registers, and the
// results leave in vectors, through an outbox, or an element at a time.
#pragma once

#include "backends/cuda/kernels/panel_sums.cuh"
#include "backends/cuda/kernels/row_outbox.cuh"

namespace ingot::rt {

/// For the 16 rows of a ResultTile from `top` on.
template <WarpgroupProductConfig config, class Result>
struct PanelDrain {
  using Sums = PanelSums<config>;
  using Output = decltype(Result::y);
  static constexpr int fan = Result::fan, width = Sums::width / fan, vectors = Sums::vectors;
  static constexpr bool reads_ahead = config.has_outbox && config.slabs == 1 && fan == 1;

  const Result& result;
  int top;
  RowOutbox<ElementOf<Output>> outbox{reinterpret_cast<ElementOf<Output>*>(
      ring_memory() + config.outboxes_offset() + warp_index() * config.outbox_bytes())};

  /// The operand that is read ahead comes two vectors in a step, since more would stall the warp.
  INGOT_DEVICE void fetch_in(int step, int steps) const {
    const int first = fetched_before(step, steps);
    if (first < 0 || first >= vectors) return;
    fetch(first);
    fetch(first + 1);
  }

  INGOT_DEVICE void fetch_rest(int steps) const {
#pragma unroll 1
    for (int i = fetched_before(steps, steps); reads_ahead && i < vectors; ++i) fetch(i);
  }

  INGOT_DEVICE void finish(const Sums& sums) const {
    if constexpr (reads_ahead) {
      end_copy_group();
      await_own_copy_groups<0>();
    }
    if (top >= result.present_rows()) return;
    if (result.sizes.n % width != 0) {
      store_elements<width>(sums);
    } else if (!has_vectors()) {
      store_elements<1>(sums);  // Mostly for a caller's misaligned tensor, so small code counts.
    } else if constexpr (config.has_outbox) {
      post_vectors(sums);
    } else {
      store_vectors(sums);
    }
  }

 private:
  /// If there is time, the tile before first leaves the outbox.
  static INGOT_DEVICE int fetched_before(int step, int steps) {
    return 2 * (step - (steps >= 8 ? 3 : 0));
  }

  INGOT_DEVICE void fetch(int i) const {
    if constexpr (reads_ahead) {
      if (i == 0) outbox.await_empty();
      if (has_vectors() && is_inside(row(i), column(i)))
        result.sink(place(i).splat(0.0F), FetchingLanes{place(i), slot(i)});
    }
  }

  INGOT_DEVICE bool has_vectors() const {
    if constexpr (config.has_outbox) {
      if (result.y.map->is_valid == 0) return false;
    }
    return result.template has_vectors<width>();
  }

  INGOT_DEVICE int row(int i) const { return top + Sums::row_in_warp(i); }
  static INGOT_DEVICE int column(int i) { return Sums::column(i) / fan; }

  /// What is outside the result repeats the last row or column.
  template <int n>
  INGOT_DEVICE Lanes<n> place(int row, int column) const {
    if (!result.is_whole_across()) column = ::min(column, result.present_columns() - n);
    return {result.corner.batch, result.corner.row + ::min(row, result.present_rows() - 1),
            result.corner.column + column};
  }
  INGOT_DEVICE Lanes<width> place(int i) const { return place<width>(row(i), column(i)); }

  INGOT_DEVICE bool is_inside(int row, int column) const {
    return row < result.present_rows() &&
           (result.is_whole_across() || column < result.present_columns());
  }

  INGOT_DEVICE auto* slot(int i) const { return outbox.at(Sums::row_in_warp(i), column(i)); }

  /// Several results are made before the first is handed on, so that their loads overlap.
  template <int first, int count, class At, class Take>
  INGOT_DEVICE void for_each_result(const Sums& sums, At at, Take take) const {
    const auto results = generate<count>([&](int i) {
      return result_of<Output>(result.sink, sums.vector(first + i), at(first + i));
    });
#pragma unroll
    for (int i = 0; i < count; ++i) take(first + i, results[i]);
    if constexpr (first + count < vectors) {
      // With two slabs, each round has the registers that those before it have freed.
      constexpr int next = min(config.slabs > 1 ? count + 2 : count, vectors - first - count);
      for_each_result<first + count, next>(sums, at, take);
    }
  }

  INGOT_DEVICE void post_vectors(const Sums& sums) const {
    const auto supplied = [&](int i) {
      if constexpr (reads_ahead)
        return SuppliedLanes{place(i), slot(i)};
      else
        return place(i);
    };
    for_each_result<0, 2>(sums, supplied, [&](int i, auto x) {
      if (!reads_ahead && i == 0) outbox.await_empty();
      store_vector(slot(i), x);
      result.record(place(i), x, is_inside(row(i), column(i)));
    });
    outbox.send(result.y, place<1>(top, 0));
  }

  INGOT_DEVICE void store_vectors(const Sums& sums) const {
    for_each_result<0, vectors <= 8 ? vectors : vectors / 2>(
        sums, [&](int i) { return place(i); },
        [&](int i, auto x) { result.store(place(i), x, is_inside(row(i), column(i))); });
  }

  /// The lanes first trade their pieces of rows for pieces of columns, so that each store of the
  /// warp goes to neighbouring elements.
  template <int in_flight>
  INGOT_DEVICE void store_elements(const Sums& sums) const {
    const int own = lane_index() / 4 % width;
    // This copy lives in local memory, where a loop can index it.
    const auto all = generate<vectors>([&](int i) { return sums.vector(i); });
#pragma unroll 1
    for (int i = 0; i < vectors; ++i) {
      auto piece = all[i];
#pragma unroll
      for (int side = 0; side < fan; ++side)
        transpose_among_lanes<width, 4>([&](int j) -> float& { return piece[j * fan + side]; });
      const int across = column(i) + own;
#pragma unroll 1
      for (int done = 0; done < width; done += in_flight) {
        const int first = row(i) - own + done;
        const auto results = generate<in_flight>([&](int j) {
          return result_of<Output>(
              result.sink, generate<fan>([&](int side) { return piece[(done + j) * fan + side]; }),
              place<1>(first + j, across));
        });
#pragma unroll
        for (int j = 0; j < in_flight; ++j)
          result.store(place<1>(first + j, across), results[j], is_inside(first + j, across));
      }
    }
  }
};

}  // namespace ingot::rt
