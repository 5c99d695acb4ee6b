// Convolutions with lanes over pixels: for results that lie channels-first, or have few channels.
#pragma once

#include "backends/cpu/kernels/planes.h"

namespace ingot::rt {

/// A group's planes and an offset for each term must fit the pool's scratch together.
struct PlanarShape {
  Index groups, inputs, outputs;  ///< The channels are those of one group.
  int tile_outputs, tile_vectors;
  PlaneLimits limits;
};

/// Some outputs of some neighbouring pixels, which stay in registers.
template <int outputs, int vectors>
struct PlaneTile {
  static_assert(vectors * width <= plane_slack);
  Vec sums[outputs][vectors] = {};

  /// Sums weights[t][output] * start[offsets[t] + pixel] over the terms t.
  INGOT_KERNEL_INLINE PlaneTile(const float* start, const int32_t* offsets, Index terms,
                                const float* weights) {
#pragma GCC unroll 1
    for (Index term = 0; term < terms; ++term) {
      Vec x[vectors];
#pragma GCC unroll 8
      for (int v = 0; v < vectors; ++v) x[v] = load(start + offsets[term] + v * width);
#pragma GCC unroll 8
      for (int o = 0; o < outputs; ++o) {
        const float weight = weights[term * outputs + o];
#pragma GCC unroll 8
        for (int v = 0; v < vectors; ++v) accumulate(sums[o][v], weight, x[v]);
      }
    }
  }

  /// The first `count` outputs, from `at` on.
  template <class Sink>
  INGOT_KERNEL_INLINE void drain(WholeLanes at, Index count, const Sink& sink) const {
#pragma GCC unroll 64
    for (int i = 0; i < outputs * vectors; ++i) {
      if (i / vectors < count)
        sink(sums[i / vectors][i % vectors],
             WholeLanes(at.batch, at.row + i / vectors, at.column + i % vectors * width));
    }
  }

  /// The same for the pixels before `end`.
  template <class Sink>
  INGOT_KERNEL_INLINE void drain_edge(WholeLanes at, Index count, Index end,
                                      const Sink& sink) const {
    Vec stored[outputs * vectors];
#pragma GCC unroll 64
    for (int i = 0; i < outputs * vectors; ++i) stored[i] = sums[i / vectors][i % vectors];
    for (Index o = 0; o < count; ++o) {
      const Vec* sum = stored + o * vectors;
      for_lanes(at.batch, at.row + o, at.column, end,
                [&](auto lanes) INGOT_INLINE_LAMBDA { sink(*sum++, lanes); });
    }
  }
};

/// The weights are [groups][tiles of outputs][inputs][taps][tile_outputs], and the sink takes
/// (image, channel, pixel).
template <PlanarShape shape, class Source, class Sink>
void planar_conv(ThreadPool& pool, Source images, const float* weights, Sink sink) {
  using Blocks = PlaneBlocks<shape.limits, Source>;
  constexpr Index row_taps = Source::X::taps, taps = Source::Z::taps * Source::Y::taps * row_taps;
  constexpr Index terms = shape.inputs * taps, tiles = ceil_div(shape.outputs, shape.tile_outputs);
  constexpr Index tile_pixels = shape.tile_vectors * width;
  using Tile = PlaneTile<shape.tile_outputs, shape.tile_vectors>;
  if (images.output_pixels() == 0) return;
  const Index jobs = images.count * shape.groups * Blocks{images}.per_image();
  const double packs =
      static_cast<double>(images.output_pixels() * shape.groups * shape.outputs) / width;

  pool.share(jobs, (terms / 2.0 + 4) * packs, [&](Index begin, Index end, int part) {
    const Blocks blocks{images};  // Locals stay in registers across the stores.
    const Sink own_sink = sink;
    auto* offsets = pool.scratch<int32_t>(part);
    auto* planes = reinterpret_cast<float*>(offsets + ceil_div(terms, width) * width);
    const Index per_image = blocks.per_image(), pitch = blocks.pitch(),
                per_channel = Blocks::channel_planes * blocks.plane();
    for (Index t = 0; t < terms; ++t) {
      offsets[t] =
          static_cast<int32_t>(t / taps * per_channel + blocks.row_offset(t % taps / row_taps) +
                               blocks.tap_offset(t % row_taps));
    }
    for (Index job = begin; job < end; ++job) {
      const Index group = job / per_image % shape.groups;
      const auto corner = blocks.corner(job / per_image / shape.groups, job % per_image);
      for (Index c = 0; c < shape.inputs; ++c)
        blocks.fill(corner, group * shape.inputs + c, planes + c * per_channel);
      for (Index first = 0; first < shape.outputs; first += shape.tile_outputs) {
        const float* factors = weights + (group * tiles * shape.tile_outputs + first) * terms;
        const Index count = shape.outputs % shape.tile_outputs == 0
                                ? shape.tile_outputs
                                : min(shape.outputs - first, shape.tile_outputs);
        blocks.for_rows(corner, [&](Index y, Index pixel, Index pixels) INGOT_INLINE_LAMBDA {
          const auto at = [&](Index x) {
            return WholeLanes(corner.row.image, group * shape.outputs + first, pixel + x);
          };
          const Index whole = pixels - pixels % tile_pixels;
          for (Index x = 0; x < whole; x += tile_pixels)
            Tile(planes + y * pitch + x, offsets, terms, factors).drain(at(x), count, own_sink);
          if (whole < pixels)
            Tile(planes + y * pitch + whole, offsets, terms, factors)
                .drain_edge(at(whole), count, pixel + pixels, own_sink);
        });
      }
    }
  });
}

}  // namespace ingot::rt
