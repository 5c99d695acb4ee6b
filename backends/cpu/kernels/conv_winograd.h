// Convolutions of three taps and stride 1 by Winograd's algorithm. Each tile of the images is
// transformed to some points, at each of which the convolution is a plain product over channels:
// 36 of them give 4x4 outputs, in place of 144.
//
// The transforms would spread a NaN or an infinity over a whole tile, so a tile with such an output
// is computed again from the plain weights.
#pragma once

#include "backends/cpu/kernels/conv_products.h"
#include "backends/cpu/kernels/images.h"
#include "backends/cpu/kernels/winograd_transforms.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// The products of one block, and one tile's outputs, must fit the pool's scratch.
struct WinogradShape {
  Index inputs, outputs;  ///< Channels. The inputs are dense, and fill at least 16 floats of packs.
  WinogradTile tile;
  ConvTile registers;
  Index block_tiles, block_panels;
};

struct WinogradWeights {
  const float* transformed;  ///< [points][panels][inputs][registers.n]
  const float* plain;        ///< [packs of outputs][taps][inputs][width]
};

template <WinogradShape shape, class Source>
struct WinogradWorker {
  using T = typename Source::Element;
  static constexpr WinogradTile tile = shape.tile;
  static constexpr Index tile_n = shape.registers.n, vectors = tile_n / width;
  static constexpr Index panels = ceil_div(shape.outputs, tile_n);
  static constexpr Index block_vectors = shape.block_panels * vectors;
  /// Points lie a cache line further apart than they must, or they would share a few cache sets.
  static constexpr Index stagger = 16;
  static inline const T zeros[shape.inputs] = {};

  /// Tiles as [points][tiles][inputs].
  struct Transformed {
    float* data;
    Index point_pitch;
  };
  struct Corner {
    Index image, y, x;
  };

  Source images;
  WinogradWeights weights;

  Index tiles_across() const { return ceil_div(images.x.outputs, tile.width); }
  Index tiles_down() const { return ceil_div(images.y.outputs, tile.height); }
  Corner corner_of(Index number) const {
    const Index row = number / tiles_across();
    return {row / tiles_down(), row % tiles_down() * tile.height,
            number % tiles_across() * tile.width};
  }

  void find_inputs(Corner corner, const T** pixels) const {
    for (Index i = 0; i < tile.rows(); ++i) {
      const T* row = images.input_row({corner.image, 0, corner.y}, 0, i);
      const bool is_inside = images.y.holds(images.y.input(corner.y, i));
      for (Index j = 0; j < tile.columns(); ++j) {
        const Index x = images.x.input(corner.x, j);
        *pixels++ = is_inside && images.x.holds(x) ? row + x * images.x.pitch : zeros;
      }
    }
  }

  void transform(Index begin, Index end, Transformed to) const {
    for (Index number = begin; number < end; ++number, to.data += shape.inputs) {
      const T* pixels[tile.points()];
      find_inputs(corner_of(number), pixels);
      transform_inputs<tile>(pixels, shape.inputs, to.data, to.point_pitch);
    }
  }

  /// Finishes the tiles from `begin` on, for the panels from `left` on.
  template <class Sink>
  void finish(Index begin, Index end, Transformed from, Index left, Index right, Vec* scratch,
              const Sink& sink) const {
    Vec* outputs = scratch;  // [pixels of a tile][block_vectors]
    Vec* products = outputs + tile.height * tile.width * block_vectors;
    const Index tiles = end - begin, pitch = tiles * block_vectors + ceil_div(stagger, width);
    for (Index panel = left; panel < right; panel += shape.block_panels) {
      const Index count = min(right - panel, shape.block_panels);
      multiply(from, tiles, panel, count, panel + count < right ? panel + count : left, products,
               pitch);
      for (Index i = 0; i < tiles; ++i) {
        const Corner corner = corner_of(begin + i);
        if (!transform_back(products + i * vectors, pitch, tiles, count, outputs))
          convolve_plainly(corner, panel, count, outputs);
        drain(corner, panel, count, outputs, sink);
      }
    }
  }

  /// The products are [points][panels][tiles][vectors], with `pitch` from point to point.
  void multiply(Transformed from, Index tiles, Index first, Index count, Index next_first,
                Vec* products, Index pitch) const {
    const auto panel_at = [&](Index point, Index panel) {
      return weights.transformed + (point * panels + panel) * shape.inputs * tile_n;
    };
    for (Index point = 0; point < tile.points(); ++point) {
      const float* after =
          point + 1 < tile.points() ? panel_at(point + 1, first) : panel_at(0, next_first);
      for (Index i = 0; i < count; ++i) {
        multiply_rows<shape.registers>({from.data + point * from.point_pitch, shape.inputs, tiles,
                                        shape.inputs, panel_at(point, first + i),
                                        i + 1 < count ? panel_at(point, first + i + 1) : after,
                                        products + point * pitch + i * tiles * vectors});
      }
    }
  }

  /// False unless all outputs are finite.
  [[gnu::noinline]] static bool transform_back(const Vec* products, Index pitch, Index tiles,
                                               Index count, Vec* outputs) {
    Vec total{};
    for (Index v = 0; v < count * vectors; ++v) {
      total += transform_outputs<tile>(products + v / vectors * tiles * vectors + v % vectors,
                                       pitch, outputs + v, block_vectors);
    }
    return to_bits(is_nan(total * 0.0F)) == 0;
  }

  [[gnu::cold, gnu::noinline]] void convolve_plainly(Corner corner, Index panel, Index count,
                                                     Vec* outputs) const {
    constexpr Index taps_x = Source::X::taps, taps = Source::Y::taps * taps_x;
    const T* pixels[tile.points()];
    find_inputs(corner, pixels);
    const Index first = panel * vectors;
    for (Index v = 0; v < min(count * vectors, ceil_div(shape.outputs, width) - first); ++v) {
      for (Index i = 0; i < tile.height * tile.width; ++i) {
        const float* factors = weights.plain + (first + v) * taps * shape.inputs * width;
        Vec total{};
        for (Index tap = 0; tap < taps; ++tap) {
          const T* pixel = pixels[(i / tile.width + tap / taps_x) * tile.columns() +
                                  i % tile.width + tap % taps_x];
          Vec sum{};
          for (Index c = 0; c < shape.inputs; ++c, factors += width)
            sum = fma(load_one(pixel + c), load(factors), sum);
          total += sum;
        }
        outputs[i * block_vectors + v] = total;
      }
    }
  }

  template <class Sink>
  void drain(Corner corner, Index panel, Index count, const Vec* outputs, const Sink sink) const {
    const Index first = panel * tile_n, channels = min(count * tile_n, shape.outputs - first);
    const Index whole = channels / width;
    for (Index y = 0; y < min(images.y.outputs - corner.y, tile.height); ++y) {
      const Index row = (corner.image * images.y.outputs + corner.y + y) * images.x.outputs;
      for (Index x = 0; x < min(images.x.outputs - corner.x, tile.width); ++x) {
        const Vec* sums = outputs + (y * tile.width + x) * block_vectors;
        const Index pixel = row + corner.x + x;
        for (Index v = 0; v < whole; ++v) sink(sums[v], WholeLanes(0, pixel, first + v * width));
        if (shape.outputs % width != 0 && channels % width != 0)
          sink(sums[whole], EdgeLanes(0, pixel, first + whole * width, shape.outputs % width));
      }
    }
  }
};

/// `room` holds `points * (tiles + tiles / 4 + 1) * inputs` floats.
template <WinogradShape shape, class Source, class Sink>
void winograd_conv(ThreadPool& pool, Source images, WinogradWeights weights, float* room,
                   Sink sink) {
  using Worker = WinogradWorker<shape, Source>;
  using Transformed = typename Worker::Transformed;
  const Worker worker{images, weights};
  const Index tiles = images.count * worker.tiles_down() * worker.tiles_across();
  if (tiles == 0) return;
  const double input_packs =
      static_cast<double>(tiles * shape.tile.points() * shape.inputs) / width;
  const int parts = pool.parts_for(input_packs * shape.outputs / 2);

  // With enough tiles each thread takes whole blocks, which stay in its cache from start to end.
  constexpr Index least_tiles = 16;
  if (parts == 1 || tiles >= parts * least_tiles) {
    const Index slices = ceil_div(tiles, parts * shape.block_tiles), blocks = parts * slices;
    const Index pitch = ceil_div(tiles, blocks) * shape.inputs + Worker::stagger;
    return pool.balance(parts, static_cast<int>(slices), [&](int part, int slice, int thread) {
      const Index block = part * slices + slice, begin = share_begin(tiles, block, blocks),
                  end = share_begin(tiles, block + 1, blocks);
      const Transformed own{room + thread * shape.tile.points() * pitch, pitch};
      worker.transform(begin, end, own);
      worker.finish(begin, end, own, 0, Worker::panels, pool.scratch<Vec>(thread), sink);
    });
  }

  // Otherwise they transform all tiles together, and then share out the weights.
  const Index pitch = tiles * shape.inputs + Worker::stagger;
  const auto from = [&](Index tile) { return Transformed{room + tile * shape.inputs, pitch}; };
  pool.share(tiles, 4 * input_packs,
             [&](Index begin, Index end, int) { worker.transform(begin, end, from(begin)); });
  const Index across = min(parts, Worker::panels);
  const Index blocks = max(ceil_div(tiles, shape.block_tiles), min(parts / across, tiles));
  pool.share(blocks * across, parts * ThreadPool::least_cycles_per_part,
             [&](Index first, Index last, int part) {
               for (Index i = first; i < last; ++i) {
                 const Index begin = share_begin(tiles, i % blocks, blocks);
                 worker.finish(begin, share_begin(tiles, i % blocks + 1, blocks), from(begin),
                               share_begin(Worker::panels, i / blocks, across),
                               share_begin(Worker::panels, i / blocks + 1, across),
                               pool.scratch<Vec>(part), sink);
               }
             });
}

}  // namespace ingot::rt
