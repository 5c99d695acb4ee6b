// Maps of which some inputs run down the rows, as a transpose's does. A tile of each such input is
// turned into scratch memory first, so that all tensors are read and written in long runs.
#pragma once

#include "backends/cpu/kernels/map.h"
#include "backends/cpu/kernels/transpose.h"

namespace ingot::rt {

/// A view whose rows are neighbours in memory, and which of the tiles it gets.
template <int slot, class View>
struct Turned : View {};

template <int slot, class View>
INGOT_KERNEL_INLINE Turned<slot, View> turned(View view) {
  return {view};
}

/// The tiles of the turned views, each as [packs of columns][rows].
struct TurnedTiles {
  Index batch, top, bottom, left, right;
  char* room;
  Index slot_bytes, pitch;

  template <int slot, class View>
  INGOT_KERNEL_INLINE auto* pack(const Turned<slot, View>& view, Index row, Index column) const {
    return reinterpret_cast<decltype(load(view.data))*>(room + slot * slot_bytes) +
           static_cast<uint64_t>(column - left) / width * pitch + (row - top);
  }

  template <class View>
  INGOT_KERNEL_INLINE void fill(const View& view) const {
    for_lanes(batch, 0, left, right, [&](auto at) INGOT_INLINE_LAMBDA {
      for_lanes(0, 0, top, bottom, [&](auto down) INGOT_INLINE_LAMBDA {
        turn_square(view, down.column, down.count, at.column, at.count);
      });
    });
  }

  template <class View>
  INGOT_KERNEL_INLINE void turn_square(const View& view, Index row, int rows, Index column,
                                       int columns) const {
    using Pack = decltype(load(view.data));
    Pack* to = pack(view, row, column);
    if constexpr (sizeof(Pack) == sizeof(I64)) {
      for (int i = 0; i < width; ++i) {
        const auto* from = view.at(batch, row, column + min(i, columns - 1));
#pragma GCC unroll 16
        for (int r = 0; r < rows; ++r) to[r][i] = from[r];
      }
    } else {
      Vec packs[width] = {};
#pragma GCC unroll 16
      for (int i = 0; i < width; ++i) {
        if (i >= columns) continue;
        const auto* from = view.at(batch, row, column + i);
        packs[i] = bit_cast<Vec>(rows == width ? load(from) : load_first(from, rows));
      }
      transpose(packs);
#pragma GCC unroll 16
      for (int r = 0; r < width; ++r) {
        if (r < rows) to[r] = bit_cast<Pack>(packs[r]);
      }
    }
  }
};

/// Lanes that read the turned views from their tiles.
template <class Plain>
struct TileLanes : Plain {
  const TurnedTiles& tiles;

  using Plain::load;
  template <int slot, class View>
  INGOT_KERNEL_INLINE auto load(const Turned<slot, View>& view) const {
    return *tiles.pack(view, this->row, this->column);
  }
};

/// Stores `source` over a batch of matrices. `views` are those of its inputs that are turned.
template <class Rows, class Columns, class Source, class Output, class... Views>
void map_tiles(ThreadPool& pool, double cycles, Index batches, Rows rows, Columns columns,
               Source source, Output output, Views... views) {
  if (batches * rows * columns == 0) return;
  // Runs of this many elements keep the prefetchers going, and the tiles stay in L2.
  constexpr Index side = sizeof...(Views) <= 2 ? 128 : 32, stagger = 2;
  constexpr Index slot_bytes = (side + stagger) * side * sizeof(int64_t);
  static_assert(sizeof...(Views) * slot_bytes <= ThreadPool::scratch_bytes);
  const auto packs = static_cast<double>(batches * rows * ceil_div(columns, width));
  const Index tiles = batches * ceil_div(rows, side) * ceil_div(columns, side);

  pool.share(tiles, (cycles + 3) * packs, [&](Index begin, Index end, int part) {
    const auto own_source = source;  // Locals stay in registers across the stores.
    const auto own_output = output;
    const Index down = ceil_div(rows, side), across = ceil_div(columns, side);
    for (Index i = begin; i < end; ++i) {
      const Index top = i / across % down * side, left = i % across * side;
      const TurnedTiles tile{.batch = i / across / down,
                             .top = top,
                             .bottom = down == 1 ? top + rows : min(top + side, rows),
                             .left = left,
                             .right = across == 1 ? left + columns : min(left + side, columns),
                             .room = pool.scratch<char>(part),
                             .slot_bytes = slot_bytes,
                             .pitch = side + stagger};
      (tile.fill(views), ...);
      for (Index row = top; row < tile.bottom; ++row) {
        for_lanes(tile.batch, row, left, tile.right, [&](auto at) INGOT_INLINE_LAMBDA {
          at.store(own_output, own_source(TileLanes<decltype(at)>{at, tile}));
        });
      }
    }
  });
}

/// Copies, and converts, a view whose rows are neighbours in memory.
template <class Rows, class Columns, class From, class To>
void copy_turned(ThreadPool& pool, Index batches, Rows rows, Columns columns, From from, To to) {
  const auto source = [view = turned<0>(from)](auto at)
                          INGOT_INLINE_LAMBDA { return at.load(view); };
  map_tiles(pool, 1, batches, rows, columns, source, to, turned<0>(from));
}

}  // namespace ingot::rt
