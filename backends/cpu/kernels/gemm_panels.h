// B as panels: `tile_n` columns, row after row, padded with zeros.
#pragma once

#include "backends/cpu/kernels/lanes.h"
#include "backends/cpu/kernels/transpose.h"

namespace ingot::rt {

/// Weights that the compiler has packed: [batches][panels][k][tile_n].
template <class T>
struct PackedPanels {
  static constexpr bool is_packed = true;

  const T* data;
  Index k, batch_stride;

  template <int tile_n>
  const T* panel(Index batch, Index column, Index first_k, Index /*columns*/, Index /*depth*/,
                 float* /*room*/) const {
    return data + batch * batch_stride + column * k + first_k * tile_n;
  }
};

template <class T>
PackedPanels<T> packed_panels(const T* data, Index k, Index batch_stride) {
  return {data, k, batch_stride};
}

/// Any view (batch, k, n), packed into `room` one panel at a time.
template <class View>
struct PanelsOf {
  static constexpr bool is_packed = false;

  View b;

  template <int tile_n>
  const float* panel(Index batch, Index column, Index first_k, Index columns, Index depth,
                     float* room) const {
    const View own = b;
    if (columns >= tile_n && is_dense(own.columns, 0, 1)) {
      constexpr Index ahead = 16;  // The rows lie too far apart for the hardware to fetch them.
      for (Index k = 0; k < depth; ++k) {
#pragma GCC unroll 4
        for (Index first = 0; first < tile_n; first += width) {
          __builtin_prefetch(own.at(batch, first_k + k + ahead, column + first + width - 1));
          store(room + k * tile_n + first,
                WholeLanes(batch, first_k + k, column + first).load(own));
        }
      }
      return room;
    }
    for (Index first = 0; first < tile_n; first += width) {
      const Index count = min(max(columns - first, 0), width);
      Index k = 0;
      if (count > 0 && !is_dense(own.columns, 0, 1) && is_dense(own.rows, 0, 1)) {
        for (; k + width <= depth; k += width)
          pack_transposed(own, batch, first_k + k, column + first, count, room + k * tile_n + first,
                          tile_n);
      }
      for (; k < depth && count == width; ++k)
        store(room + k * tile_n + first, WholeLanes(batch, first_k + k, column + first).load(own));
      for (; k < depth; ++k)
        store(room + k * tile_n + first,
              count == 0 ? Vec{} : EdgeLanes(batch, first_k + k, column + first, count).load(own));
    }
    return room;
  }

 private:
  /// `width` values of k, which are neighbours in memory, of `count` columns.
  INGOT_KERNEL_INLINE static void pack_transposed(const View& b, Index batch, Index k, Index column,
                                                  Index count, float* to, Index tile_n) {
    Vec packs[width];
#pragma GCC unroll 16
    for (int i = 0; i < width; ++i) packs[i] = i < count ? load(b.at(batch, k, column + i)) : Vec{};
    transpose(packs);
#pragma GCC unroll 16
    for (int i = 0; i < width; ++i) store(to + i * tile_n, packs[i]);
  }
};

template <class View>
PanelsOf<View> panels_of(View b) {
  return {b};
}

}  // namespace ingot::rt
