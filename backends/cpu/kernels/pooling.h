// The largest or the mean of each window. Lanes run over channels, which must be dense.
#pragma once

#include "backends/cpu/kernels/images.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

enum class Pooling : uint8_t { max, average, padded_average };

template <Pooling kind, class Slide>
INGOT_KERNEL_INLINE Index counted_taps(const Slide& axis, Index output) {
  return kind == Pooling::padded_average ? axis.taps_before(output, axis.inputs + axis.pad_after)
                                         : axis.taps_inside(output).count();
}

/// One output pixel's `packs` packs of channels, from `first` on.
template <Pooling kind, int packs, class Source, bool whole, class Sink>
INGOT_KERNEL_INLINE void pool_channels(const Source& images, OutputRow row, Index x,
                                       Lanes<whole> first, const Sink& sink) {
  constexpr bool is_max = kind == Pooling::max;
  const TapRange along_x = images.x.taps_inside(x);
  Vec results[packs];
#pragma GCC unroll 4
  for (Vec& result : results) result = splat(is_max ? -infinity : 0.0F);
  images.for_rows_inside(row, [&](const auto* start, Index /*number*/) INGOT_INLINE_LAMBDA {
    Vec sums[packs] = {};  // Row by row, so that a large window stays accurate.
    for (Index tap = along_x.begin; tap < along_x.end; ++tap) {
      const auto* pixel = start + images.x.input(x, tap) * images.x.pitch;
#pragma GCC unroll 4
      for (int i = 0; i < packs; ++i) {
        const Vec value = load_channels(pixel + i * width, first);
        if constexpr (NarrowInteger<typename Source::Element>)  // They hold no NaN.
          results[i] = larger(results[i], value);
        else if constexpr (is_max)
          results[i] = maximum(results[i], value);
        else
          sums[i] += value;
      }
    }
#pragma GCC unroll 4
    for (int i = 0; !is_max && i < packs; ++i) results[i] += sums[i];
  });
  const auto count =
      static_cast<float>(counted_taps<kind>(images.z, row.z) * counted_taps<kind>(images.y, row.y) *
                         counted_taps<kind>(images.x, x));
#pragma GCC unroll 4
  for (int i = 0; i < packs; ++i) {
    sink(is_max ? results[i] : results[i] / count,
         Lanes<whole>(0, first.row, first.column + i * width, first.count));
  }
}

/// Bytes are compared as they are, four packs of them in a register. False for an empty window.
template <class Source, class Sink>
INGOT_KERNEL_INLINE bool pool_bytes(const Source& images, OutputRow row, Index x, WholeLanes first,
                                    const Sink& sink) {
  using Byte = typename Source::Element;
  typedef Byte Bytes __attribute__((vector_size(4 * width)));  // NOLINT(modernize-use-using): GCC.
  const TapRange along_x = images.x.taps_inside(x);
  Bytes largest = Bytes{} + least_of<Byte>;
  bool is_empty = true;
  images.for_rows_inside(row, [&](const Byte* start, Index /*number*/) INGOT_INLINE_LAMBDA {
    for (Index tap = along_x.begin; tap < along_x.end; ++tap) {
      const auto next =
          load_bits<Bytes>(start + images.x.input(x, tap) * images.x.pitch + first.column);
      largest = next > largest ? next : largest;
      is_empty = false;
    }
  });
  if (is_empty) return false;
  Byte results[4 * width];
  __builtin_memcpy(results, &largest, sizeof results);
#pragma GCC unroll 4
  for (int i = 0; i < 4 * width; i += width)
    sink(cast<float>(load(results + i)), WholeLanes(0, first.row, first.column + i));
  return true;
}

template <Pooling kind, class Source, class Channels, class Sink>
void pooling(ThreadPool& pool, Source source, Channels channels, Sink sink) {
  constexpr int packs = 4;
  constexpr double taps = 1.0 * Source::Z::taps * Source::Y::taps * Source::X::taps;
  const Index pixels = source.output_pixels();
  const double cycles = (taps + 2) * static_cast<double>(pixels * ceil_div(channels, width));
  pool.share(pixels, cycles, [&](Index begin, Index end, int /*part*/) {
    const Source images = source;  // Locals stay in registers across the stores.
    const Sink own_sink = sink;
    for (Index pixel = begin; pixel < end; ++pixel) {
      const OutputRow row = images.output_row(pixel / images.x.outputs);
      const Index x = pixel % images.x.outputs, rest = channels - channels % (packs * width);
      for (Index channel = 0; channel < rest; channel += packs * width) {
        const WholeLanes first(0, pixel, channel);
        if constexpr (NarrowInteger<typename Source::Element>) {
          if (pool_bytes(images, row, x, first, own_sink)) continue;
        }
        pool_channels<kind, packs>(images, row, x, first, own_sink);
      }
      for_lanes(0, pixel, rest, channels, [&](auto at) INGOT_INLINE_LAMBDA {
        pool_channels<kind, 1>(images, row, x, at, own_sink);
      });
    }
  });
}

}  // namespace ingot::rt
