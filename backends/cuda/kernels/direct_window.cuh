// Pooling, and convolutions whose groups are too small for a product. Each thread walks the taps
// of one pixel for a vector of channels.
#pragma once

#include "backends/cuda/kernels/map.cuh"
#include "backends/cuda/kernels/window.cuh"

namespace ingot::rt {

/// Up to this many taps, the loop over them is unrolled and their loads are in flight together.
inline constexpr int unrolled_taps = 9;

/// Copies `given` columns, and adds zeros up to `columns`. `y` is made of aligned vectors. If there
/// is a table, `x` holds positions in each column's row of it.
template <SweepConfig config, class Input, class Output, class... Table>
INGOT_DEVICE void pad_channels(Index rows, Index given, Index columns, Input x, Output y,
                               Table... table) {
  const auto element = [&](Index row, Index column) {
    if constexpr (sizeof...(Table) == 0)
      return *x.at(0, row, column);
    else
      return *(table.at(0, column, *x.at(0, row, column)), ...);
  };
  const auto read = [&]<int n>(Lanes<n> at) {
    return generate<n>([&](int i) {
      return at.column + i < given ? element(at.row, at.column + i) : ElementOf<Output>{};
    });
  };
  await_earlier_kernels();
  sweep<config>(true, rows, columns, read,
                [&](auto elements, auto at) { at.store_packed(y, elements); });
}

enum class PoolKind : uint8_t { max, average, padded_average };

template <SweepConfig config, PoolKind kind, class Window, class Sink>
INGOT_DEVICE void pool(Index pixels, Index channels, Window window, Sink sink) {
  const auto read = [&]<int n>(Lanes<n> at) {
    constexpr float nothing = kind == PoolKind::max ? -infinity : 0;
    const auto corner = window.corner(at.row);
    auto total = at.splat(nothing);
    int count = 0;
#pragma unroll unrolled_taps
    for (int i = 0; i < window.taps(); ++i) {
      const auto tap = window.tap(i);
      const auto x = window.template load<n>(corner, tap, at.column, nothing);
      total = kind == PoolKind::max ? maximum(total, x) : add(total, x);
      count +=
          kind == PoolKind::average ? window.holds(corner, tap) : window.padding_holds(corner, tap);
    }
    return kind == PoolKind::max ? total : div(total, at.splat(static_cast<float>(count)));
  };
  const bool is_aligned =
      takes_vectors<config.width>([&](auto at) { sink(at.load(window.images), at); });
  await_earlier_kernels();
  sweep<config>(is_aligned, pixels, channels, read, sink);
}

/// The weights are `w(input, tap, output)`.
template <SweepConfig config, int group_inputs, int group_outputs, class Window, class Weights,
          class Sink>
INGOT_DEVICE void direct_conv(Index pixels, Index channels, Window window, Weights w, Sink sink) {
  constexpr bool is_depthwise = group_inputs == 1 && group_outputs == 1;
  const auto read = [&]<int n>(Lanes<n> at) {
    const auto corner = window.corner(at.row);
    const auto input = [&](auto tap, int c) {
      const auto of_lane = [&](int lane) {
        const Index group = divide(at.column + lane, group_outputs).quotient;
        return window.template load<1>(corner, tap, group * group_inputs + c, 0)[0];
      };
      if constexpr (is_depthwise) {
        return window.template load<n>(corner, tap, at.column, 0);
      } else if constexpr (group_outputs % n == 0) {
        return at.splat(of_lane(0));
      } else {
        return generate<n>(of_lane);
      }
    };
    auto total = at.splat(0.0F);
#pragma unroll 1
    for (int c = 0; c < group_inputs; ++c) {
#pragma unroll(is_depthwise&& n == config.width ? unrolled_taps : 1)
      for (int i = 0; i < window.taps(); ++i)
        total = add(total, mul(input(window.tap(i), c), Lanes<n>{c, i, at.column}.load(w)));
    }
    return total;
  };
  const bool is_aligned = takes_vectors<config.width>([&](auto at) {
    if (is_depthwise) at.load(window.images);
    sink(at.load(w), at);
  });
  await_earlier_kernels();
  sweep<config>(is_aligned, pixels, channels, read, sink);
}

}  // namespace ingot::rt
