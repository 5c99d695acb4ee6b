// Convolutions with few inputs in each group: depthwise ones, small groups, and a network's first
// layer. Gathering their patches would cost as much as the arithmetic, so they read the images in
// place. Lanes run over output channels. Rows of padding are skipped, so the weights must be
// finite.
#pragma once

#include "backends/cpu/kernels/images.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

struct DirectShape {
  Index groups, inputs, outputs;  ///< The channels are those of one group.
  int pixels;  ///< The neighbouring outputs whose sums stay in registers: a strip.
  int taps;    ///< The neighbouring taps whose weights do. 1 if they are dilated.

  /// If so, the outputs divide `width` and are no fewer than the inputs, whose channels are dense.
  /// If not, no pack may span two groups.
  constexpr bool has_groups_in_packs() const { return groups > 1 && outputs < width; }
};

/// Each lane takes the input number `member` of its own group.
template <DirectShape shape, int member, class T, bool whole>
INGOT_KERNEL_INLINE Vec load_member(const T* pixel, Lanes<whole> lanes) {
  constexpr Index inputs = shape.inputs, outputs = shape.outputs;
  const Vec x =
      inputs == outputs
          ? load_channels(pixel, lanes)
          : load_first(pixel + lanes.column / outputs * inputs,
                       static_cast<int>((whole ? width : lanes.count) / outputs * inputs));
  if constexpr (outputs == 1) return x;
  return shuffle(x, x, [](int lane) { return static_cast<int>(lane / outputs * inputs + member); });
}

/// The sums of one pack of channels in one strip.
template <DirectShape shape, class X, bool whole>
struct PixelStrip {
  X axis;
  Index channel_pitch, first_output;
  Lanes<whole> lanes;
  Vec sums[shape.pixels] = {};

  /// The weights are [taps][inputs][width].
  template <int member = 0, class Source, class T>
  INGOT_KERNEL_INLINE void add_row(const Source& images, const T* row, const float* weights) {
    if constexpr (shape.has_groups_in_packs()) {
      add_channel(row, weights + member * width, [this](const T* pixel) INGOT_INLINE_LAMBDA {
        return load_member<shape, member>(pixel, lanes);
      });
      if constexpr (member + 1 < shape.inputs) add_row<member + 1>(images, row, weights);
    } else {
      if (shape.groups > 1) row += lanes.column / shape.outputs * shape.inputs * channel_pitch;
#pragma GCC unroll 1
      for (Index c = 0; c < shape.inputs; ++c, row += channel_pitch, weights += width)
        add_channel(row, weights,
                    [&](const T* pixel) INGOT_INLINE_LAMBDA { return images.read(pixel, c); });
    }
  }

  template <class T, class Read>
  INGOT_KERNEL_INLINE void add_channel(const T* row, const float* weights, Read read) {
    constexpr int rest = X::taps % shape.taps;
    for (Index tap = 0; tap < X::taps - rest; tap += shape.taps)
      add_taps<shape.taps>(row, tap, weights, read);
    if constexpr (rest > 0) add_taps<rest>(row, X::taps - rest, weights, read);
  }

  /// Whether the compiler knows that every strip has an input this far from its start.
  INGOT_KERNEL_INLINE bool is_never_padding(Index distance) const {
    if constexpr (X::has_fixed_sizes) {
      const Index last_strip = (axis.outputs - 1) / shape.pixels * shape.pixels;
      return axis.holds(axis.input(0, 0) + distance) &&
             axis.holds(axis.input(last_strip, 0) + distance);
    }
    return false;
  }

  /// Each input is read once for all the sums that it enters.
  template <int taps, class T, class Read>
  INGOT_KERNEL_INLINE void add_taps(const T* row, Index first_tap, const float* weights,
                                    Read read) {
    // One tap alone skips the inputs between the strides.
    constexpr Index step = taps == 1 ? X::stride : 1, stride = X::stride / step;
    Vec factors[taps];
#pragma GCC unroll 16
    for (int tap = 0; tap < taps; ++tap)
      factors[tap] = load(weights + (first_tap + tap) * shape.inputs * width);
    const Index first = axis.input(first_output, first_tap);
    const T* start = row + first * axis.pitch;
#pragma GCC unroll 64
    for (Index i = 0; i < (shape.pixels - 1) * stride + taps; ++i) {
      Vec x{};
      if ((taps == X::taps && is_never_padding(i * step)) ||
          __builtin_expect(axis.holds(first + i * step), 1))
        x = read(start + i * step * axis.pitch);
#pragma GCC unroll 16
      for (int tap = 0; tap < taps; ++tap) {
        if (i >= tap && (i - tap) % stride == 0 && (i - tap) / stride < shape.pixels)
          accumulate(sums[(i - tap) / stride], x, factors[tap]);
      }
    }
  }
};

/// One strip's channels `at`, whose row is the strip's first pixel.
template <DirectShape shape, class Source, bool whole, class Sink>
INGOT_KERNEL_INLINE void convolve_strip(const Source& images, OutputRow row, Index x,
                                        const float* weights, Lanes<whole> at, const Sink& sink) {
  constexpr Index row_terms = Source::X::taps * shape.inputs;
  weights += at.column * Source::Z::taps * Source::Y::taps * row_terms;
  PixelStrip<shape, typename Source::X, whole> strip{images.x, images.channel_pitch, x, at};
  images.for_rows_inside(row, [&](const auto* start, Index number) INGOT_INLINE_LAMBDA {
    strip.add_row(images, start, weights + number * row_terms * width);
  });
#pragma GCC unroll 16
  for (int i = 0; i < shape.pixels; ++i) {
    if (x + i < images.x.outputs)
      sink(strip.sums[i], Lanes<whole>(0, at.row + i, at.column, at.count));
  }
}

/// The weights are [packs of outputs][taps][inputs][width].
template <DirectShape shape, class Source, class Sink>
void direct_conv(ThreadPool& pool, Source source, const float* weights, Sink sink) {
  constexpr Index channels = shape.groups * shape.outputs;
  constexpr double terms = 1.0 * Source::Z::taps * Source::Y::taps * Source::X::taps * shape.inputs;
  const Index strips = source.output_rows() * ceil_div(source.x.outputs, shape.pixels);
  const auto packs = static_cast<double>(strips * shape.pixels * ceil_div(channels, width));

  pool.share(strips, (terms / 2 + 2) * packs, [&](Index begin, Index end, int /*part*/) {
    const Source images = source;  // Locals stay in registers across the stores.
    const Sink own_sink = sink;
    const Index per_row = ceil_div(images.x.outputs, shape.pixels);
    for (Index strip = begin; strip < end; ++strip) {
      const OutputRow row = images.output_row(strip / per_row);
      const Index x = strip % per_row * shape.pixels,
                  pixel = strip / per_row * images.x.outputs + x;
      for_lanes(0, pixel, 0, channels, [&](auto at) INGOT_INLINE_LAMBDA {
        convolve_strip<shape>(images, row, x, weights, at, own_sink);
      });
    }
  });
}

}  // namespace ingot::rt
