// Any convolution, as a product whose left side never exists whole: the patches of a block of
// pixels are gathered into the cache, and the panels of weights pass by them.
#pragma once

#include "backends/cpu/kernels/conv_patches.h"
#include "backends/cpu/kernels/conv_products.h"
#include "backends/cpu/kernels/gemm_split.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// The patches and the sums of one block must fit the pool's scratch together.
struct ConvShape {
  Index groups, inputs, outputs;  ///< The channels are those of one group.
  ConvTile tile;
  PatchRun run;
  Index block_pixels, block_panels, block_runs;
  Index pitch;  ///< Of the gathered patches.
  /// If so, nothing is gathered: the images are f32, and a run is one tap. The weights are finite.
  bool skips_padding;
};

template <ConvShape shape, class Source, class Weight, class Sink>
struct ConvWorker {
  static constexpr Index tile_n = shape.tile.n, vectors = tile_n / width;
  static constexpr Index depth = Source::Z::taps * Source::Y::taps * Source::X::taps * shape.inputs;
  static constexpr Index run_length = shape.run.length(), runs = depth / run_length;
  static constexpr Index group_panels = ceil_div(shape.outputs, tile_n);

  Source images;
  const Weight* weights;
  Sink sink;
  float* scratch;

  /// Panels are numbered across the groups.
  void run(Index pixel_begin, Index pixel_end, Index panel_begin, Index panel_end) const {
    const Index tiles = ceil_div(pixel_end - pixel_begin, shape.tile.m);
    const Index blocks = ceil_div(tiles, shape.block_pixels / shape.tile.m);
    for (Index block = 0; block < blocks; ++block) {
      const Index first = pixel_begin + share_begin(tiles, block, blocks) * shape.tile.m;
      const Index last = pixel_begin + share_begin(tiles, block + 1, blocks) * shape.tile.m;
      for (Index panel = panel_begin, end = 0; panel < panel_end; panel = end) {
        end = min(min(panel + shape.block_panels, panel_end),
                  (panel / group_panels + 1) * group_panels);
        const Index pixels = min(last, pixel_end) - first;
        if constexpr (shape.skips_padding)
          multiply_in_place(first, pixels, panel, end);
        else
          multiply(first, pixels, panel, end, end < panel_end ? end : panel_begin);
        drain(first, pixels, panel, end);
      }
    }
  }

  /// [panels][pixels][vectors]
  Vec* sums() const { return reinterpret_cast<Vec*>(scratch + shape.block_pixels * shape.pitch); }
  const Weight* panel_at(Index panel, Index run) const {
    return weights + (panel * depth + run * run_length) * tile_n;
  }

  void multiply(Index pixel, Index pixels, Index begin, Index end, Index next_begin) const {
    Index run = 0;
    do {
      const Index count = min(runs - run, shape.block_runs);
      gather_patches<shape.run>(images, {pixel, pixels, begin / group_panels * shape.inputs, run,
                                         count, scratch, shape.pitch});
      const Weight* after =
          run + count < runs ? panel_at(begin, run + count) : panel_at(next_begin, 0);
      for (Index panel = begin; panel < end; ++panel) {
        multiply_rows<shape.tile, Weight>({scratch, shape.pitch, pixels, count * run_length,
                                           panel_at(panel, run),
                                           panel + 1 < end ? panel_at(panel + 1, run) : after,
                                           sums() + (panel - begin) * pixels * vectors, run > 0});
      }
      run += count;
    } while (run < runs);
  }

  /// Each tap multiplies only those pixels of a row for which it lies inside the image.
  void multiply_in_place(Index pixel, Index pixels, Index begin, Index end) const {
    using X = typename Source::X;
    constexpr Index per_plane = Source::Y::taps * X::taps, taps = Source::Z::taps * per_plane;
    for (Index i = 0; i < (end - begin) * pixels * vectors; ++i) sums()[i] = Vec{};
    for (Index run = 0; run < runs; ++run) {
      const Index tap_z = run % taps / per_plane, tap_y = run % per_plane / X::taps,
                  tap_x = run % X::taps;
      const Index channel = begin / group_panels * shape.inputs + run / taps * run_length;
      const auto [left, right] = images.x.outputs_inside(tap_x);
      for (Index panel = begin; panel < end; ++panel) {
        const Weight* next =
            panel + 1 < end ? panel_at(panel + 1, run) : panel_at(begin, (run + 1) % runs);
        for (Index number = pixel / images.x.outputs; number * images.x.outputs < pixel + pixels;
             ++number) {
          const OutputRow row = images.output_row(number);
          const Index start = number * images.x.outputs - pixel;  // Within the block.
          const Index first = max(left, -start), count = min(right, pixels - start) - first;
          if (count <= 0 || !images.holds_row(row, tap_z, tap_y)) continue;
          multiply_rows<shape.tile, Weight>(
              {images.input_row(row, tap_z, tap_y) + images.x.input(first, tap_x) * images.x.pitch +
                   channel,
               X::stride * images.x.pitch, count, run_length, panel_at(panel, run), next,
               sums() + ((panel - begin) * pixels + start + first) * vectors, true});
        }
      }
    }
  }

  void drain(Index pixel, Index pixels, Index begin, Index end) const {
    const Sink own_sink = sink;  // Locals stay in registers across the stores.
    const Index group = begin / group_panels, first = begin % group_panels * tile_n;
    const Index channel = group * shape.outputs + first,
                channels = min((end - begin) * tile_n, shape.outputs - first);
    const Index whole = channels / width;
    for (Index i = 0; i < pixels; ++i) {
      const Vec* row = sums() + i * vectors;
      const auto sum = [&](uint64_t v) {
        return row[v / vectors * pixels * vectors + v % vectors];
      };
      for (Index v = 0; v < whole; ++v)
        own_sink(sum(v), WholeLanes(0, pixel + i, channel + v * width));
      if (shape.outputs % width != 0 && channels % width != 0)
        own_sink(sum(whole),
                 EdgeLanes(0, pixel + i, channel + whole * width, shape.outputs % width));
    }
  }
};

/// The weights are [groups][panels][terms in the order of the runs][tile.n].
template <ConvShape shape, class Source, class Weight, class Sink>
void conv(ThreadPool& pool, Source images, const Weight* weights, Sink sink) {
  using Worker = ConvWorker<shape, Source, Weight, Sink>;
  const Index pixels = images.output_pixels(), panels = shape.groups * Worker::group_panels;
  if (pixels == 0) return;
  const double cycles = static_cast<double>(max(pixels, 3) * panels * shape.tile.n) *
                        static_cast<double>(Worker::depth + 4) / (2 * width);
  const GemmSplit split(pool, Sharing::best, cycles, {ceil_div(pixels, shape.tile.m), shape.tile.m},
                        {panels, shape.tile.n});
  pool.balance(split.parts(), split.slices(), [&](int part, int slice, int thread) {
    const auto [top, bottom] = split.row_tiles(part, slice);
    const auto [left, right] = split.column_tiles(part, slice);
    Worker{images, weights, sink, pool.scratch<float>(thread)}.run(
        top * shape.tile.m, min(bottom * shape.tile.m, pixels), left, right);
  });
}

}  // namespace ingot::rt
