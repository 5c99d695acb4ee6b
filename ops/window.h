// What convolution and pooling have in common: a window that slides over channels-last images,
// which are tensors [batch, spatial..., channels] with one to three spatial axes.
#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

inline constexpr int max_spatial_rank = 3;

/// Tap `t` of output position `o` reads input position `o * stride + t * dilation - pad_before`.
struct WindowAxis {
  int64_t taps = 1, stride = 1, dilation = 1;
  Dim pad_before = 0, pad_after = 0;

  /// The input positions from the first tap to the last.
  Dim span() const { return Dim(taps - 1) * dilation + 1; }
  bool is_padded() const { return pad_before != 0 || pad_after != 0; }
};

struct Window {
  std::vector<WindowAxis> axes;
  /// Adds a last position that overhangs the padding, unless it would start past the input.
  bool ceil_mode = false;

  /// Each list holds one value for all axes or one for each; an empty one means no stride, no
  /// dilation or no padding. `padding` may also list all the starts and then all the ends.
  static Window of(int spatial_rank, const Extents& taps, const Extents& stride,
                   const Extents& dilation, const Shape& padding);

  int rank() const { return static_cast<int>(axes.size()); }
  Extents taps() const;
  bool reads_sizes() const;
  Validity validate(const Shape& images) const;
  /// The spatial sizes of the result.
  Shape output_sizes(const Shape& images) const;
  Shape result_shape(const Shape& images, const Dim& channels) const {
    return joined(joined({images.front()}, output_sizes(images)), {channels});
  }
  /// With numbers for the symbols in the padding.
  Window evaluated(const Sizes& sizes) const;
};

std::string to_string(const Window& window);

/// For the reference: the pixel of one image that each tap reads.
class TapTable {
 public:
  static constexpr int64_t in_padding = -1, past_padding = -2;

  /// The window's padding must be static.
  TapTable(const Window& window, const Extents& images);

  int64_t outputs() const { return element_count(outputs_); }
  /// An input pixel, `in_padding` or `past_padding` for each tap.
  std::vector<int64_t> taps_of(int64_t output) const;

 private:
  std::vector<WindowAxis> axes_;
  Extents inputs_, outputs_;
};

/// From PyTorch's [batch, channels, spatial...] to images, and back.
Value to_channels_last(Value x);
Value to_channels_first(Value images);

}  // namespace ingot
