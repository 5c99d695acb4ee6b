// Images under a sliding window, as convolution and pooling see them. All have three spatial axes;
// the ones that an image lacks have size 1, which costs nothing when it is known at compile time.
#pragma once

#include "backends/cpu/kernels/lanes.h"

namespace ingot::rt {

struct TapRange {
  Index begin, end;

  INGOT_KERNEL_INLINE Index count() const { return max(end - begin, 0); }
};

/// One axis of the window, and of the images.
template <Index tap_count, Index step, Index tap_step, class Inputs, class Outputs, class Pad,
          class Pitch>
struct Slide {
  static constexpr Index taps = tap_count, stride = step, dilation = tap_step;
  static constexpr bool has_fixed_sizes = is_fixed<Inputs> && is_fixed<Outputs> && is_fixed<Pad>;

  Inputs inputs;
  Outputs outputs;
  Pad pad_before;
  Index pad_after;
  Pitch pitch;

  /// The position that a tap reads, which may lie in the padding.
  INGOT_KERNEL_INLINE Index input(Index output, Index tap) const {
    return output * stride + tap * dilation - pad_before;
  }
  INGOT_KERNEL_INLINE bool holds(Index position) const {
    return static_cast<uint64_t>(position) < static_cast<uint64_t>(Index{inputs});
  }
  /// The number of taps that read positions below `limit`.
  INGOT_KERNEL_INLINE Index taps_before(Index output, Index limit) const {
    return min(ceil_div(max(limit - input(output, 0), 0), dilation), taps);
  }
  INGOT_KERNEL_INLINE TapRange taps_inside(Index output) const {
    return {taps_before(output, 0), taps_before(output, inputs)};
  }
  /// The number of outputs for which a tap reads a position below `limit`, were there no last one.
  INGOT_KERNEL_INLINE Index outputs_before(Index tap, Index limit) const {
    return ceil_div(max(limit - input(0, tap), 0), stride);
  }
  INGOT_KERNEL_INLINE TapRange outputs_inside(Index tap) const {
    return {outputs_before(tap, 0), min(outputs_before(tap, inputs), outputs)};
  }
};

template <Index taps, Index stride, Index dilation, class Inputs, class Outputs, class Pad,
          class Pitch>
INGOT_KERNEL_INLINE auto slide(Inputs inputs, Outputs outputs, Pad pad_before, Index pad_after,
                               Pitch pitch) {
  return Slide<taps, stride, dilation, Inputs, Outputs, Pad, Pitch>{inputs, outputs, pad_before,
                                                                    pad_after, pitch};
}

/// An axis that the images do not have.
INGOT_KERNEL_INLINE auto flat() { return slide<1, 1, 1>(1_c, 1_c, 0_c, 0, 0_c); }

/// Which row of which image an output pixel is in.
struct OutputRow {
  Index image, z, y;
};

template <class T, class DepthSlide, class HeightSlide, class WidthSlide>
struct Images {
  using Element = T;
  using Z = DepthSlide;
  using Y = HeightSlide;
  using X = WidthSlide;
  static constexpr bool is_coded = false;

  const T* data;
  Index count, image_pitch, channel_pitch;
  Z z;
  Y y;
  X x;

  /// In every lane.
  INGOT_KERNEL_INLINE auto read(const T* element, Index /*channel*/) const {
    return load_one(element);
  }

  INGOT_KERNEL_INLINE Index output_rows() const { return count * z.outputs * y.outputs; }
  INGOT_KERNEL_INLINE Index output_pixels() const { return output_rows() * x.outputs; }
  INGOT_KERNEL_INLINE OutputRow output_row(Index row) const {
    return {row / y.outputs / z.outputs, row / y.outputs % z.outputs, row % y.outputs};
  }
  /// Where the input row starts that these taps read.
  INGOT_KERNEL_INLINE const T* input_row(OutputRow row, Index tap_z, Index tap_y) const {
    return data + (row.image * image_pitch + z.input(row.z, tap_z) * z.pitch +
                   y.input(row.y, tap_y) * y.pitch);
  }

  INGOT_KERNEL_INLINE bool holds_row(OutputRow row, Index tap_z, Index tap_y) const {
    return z.holds(z.input(row.z, tap_z)) && y.holds(y.input(row.y, tap_y));
  }

  /// Calls `visit(start, number)` for each row of a window that is not padding. The rows are
  /// numbered within the window.
  template <class Visit>
  INGOT_KERNEL_INLINE void for_rows_inside(OutputRow row, Visit visit) const {
    const TapRange along_z = z.taps_inside(row.z), along_y = y.taps_inside(row.y);
    for (Index tap_z = along_z.begin; tap_z < along_z.end; ++tap_z) {
      for (Index tap_y = along_y.begin; tap_y < along_y.end; ++tap_y)
        visit(input_row(row, tap_z, tap_y), tap_z * Y::taps + tap_y);
    }
  }
};

template <class T, class Z, class Y, class X>
INGOT_KERNEL_INLINE Images<T, Z, Y, X> images(const T* data, Index count, Index image_pitch,
                                              Index channel_pitch, Z z, Y y, X x) {
  return {data, count, image_pitch, channel_pitch, z, y, x};
}

/// Bytes that stand for the entries of their channel's row of a table.
template <class Bytes, class Table>
struct CodedImages : Bytes {
  static constexpr bool is_coded = true;

  Table table;

  INGOT_KERNEL_INLINE Vec read(const uint8_t* element, Index channel) const {
    return load_one(table.at(0, channel, *element));
  }
};

template <class Bytes, class Table>
INGOT_KERNEL_INLINE CodedImages<Bytes, Table> coded_images(Bytes bytes, Table table) {
  return {bytes, table};
}

INGOT_KERNEL_INLINE Vec even_lanes(Vec a, Vec b) {
  return shuffle(a, b, [](int lane) { return 2 * lane; });
}

/// Every `step`th of `step * width` floats.
template <Index step>
INGOT_KERNEL_INLINE Vec load_every(const float* from) {
  if constexpr (step == 1) return load(from);
  if constexpr (step == 2) return even_lanes(load(from), load(from + width));
  return generate<Vec>([&](int i) INGOT_INLINE_LAMBDA { return from[i * step]; });
}

/// The channels that `lanes` names, of a pixel whose channels are dense.
template <class T, bool whole>
INGOT_KERNEL_INLINE Vec load_channels(const T* pixel, Lanes<whole> lanes) {
  return cast<float>(whole ? load(pixel + lanes.column)
                           : load_first(pixel + lanes.column, lanes.count));
}

}  // namespace ingot::rt
