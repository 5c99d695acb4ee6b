// The tasks that slide a window over images.
#pragma once

#include <array>

#include "ops/pool.h"
#include "plan/task_parts.h"

namespace ingot {

/// A window's axis, and the images along it. Tap `t` of output position `o` reads input position
/// `o * stride + t * dilation - pad_before`; one outside `0..inputs - 1` is not in memory.
struct SlidingAxis : WindowAxis {
  Dim inputs = 1, outputs = 1;
  Dim pitch = 0;  ///< The elements between neighbouring input positions.
};

/// Channel `c` at the position (z, y, x) of image `i` is `input(i, 0, c)`, moved on by
/// `z * axes[0].pitch + y * axes[1].pitch + x * axes[2].pitch`. All strides are free, so a model's
/// channels-first input is read in place. The input's rows map a pixel's number to that same sum;
/// its batches and columns are linear.
///
/// Output pixels are numbered row-major over (i, z, y, x), and taps over (z, y, x).
struct SlidingWindow {
  Dim batch;
  /// Depth, height and width. Images of fewer axes have leading ones of size 1.
  std::array<SlidingAxis, max_spatial_rank> axes;
  Access input;

  Dim output_pixels() const { return batch * axes[0].outputs * axes[1].outputs * axes[2].outputs; }
  int64_t taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }
};

SlidingWindow make_sliding(const Window& window, const Strided& images, const Strided& result);

/// The same images, as a channels-last copy of that type would hold them.
SlidingWindow as_dense_copy(SlidingWindow window, const Dim& channels, DType dtype);

/// With `o = g * group_outputs + j`, sink(0, pixel, o) takes the sum over taps t and over
/// `c < group_inputs` of weights(o, t, c) * (channel `g * group_inputs + c` at the pixel's tap t),
/// with zeros outside the image. The weights need not be constant. They have the input's type, or
/// are narrower than its f32.
struct ConvTask {
  SlidingWindow window;
  int64_t groups, group_inputs, group_outputs;
  Access weights;
  Sink sink;
  bool is_roundable = true;  ///< To TF32.
  /// If there is one, the input is u8, and table(0, c, byte) is what channel `c` holds.
  std::optional<Access> table{};

  int64_t input_channels() const { return groups * group_inputs; }
  int64_t output_channels() const { return groups * group_outputs; }

  static std::optional<ConvTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const;
  Cost cost() const;
};

/// sink(0, pixel, c) takes the largest or the mean of channel `c` at those of the pixel's taps that
/// lie in the image. A `padded_average` divides by the number of taps before `inputs + pad_after`
/// instead. See `Pool` for NaN and for empty windows.
struct PoolTask {
  Pool::Kind kind;
  SlidingWindow window;
  Dim channels;
  Sink sink;

  static std::optional<PoolTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const { return {window.input}; }
  Cost cost() const;
};

}  // namespace ingot
