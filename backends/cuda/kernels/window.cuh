// Where the taps of a sliding window lie. See plan/tasks/windows.h.
#pragma once

#include "backends/cuda/kernels/lanes.cuh"

namespace ingot::rt {

struct SlidingAxis {
  Index inputs = 1, outputs = 1, pitch = 0;
  Index pad_before = 0, pad_after = 0;
  int taps = 1, stride = 1, dilation = 1;
  bool may_overhang = false;  ///< Whether any tap may lie outside the image.
};

/// `Position` holds any position along an axis. The emitter's constants fold into all of this.
template <class Position, class Images>
struct SlidingWindow {
  using T = ElementOf<Images>;
  static constexpr int rank = 3;

  /// An output pixel's first tap, which may lie outside the image.
  struct Corner {
    const T* address;
    Position position[rank];
  };

  /// The way from there to another tap.
  struct Tap {
    Index offset;
    Position shift[rank];
  };

  Images images;
  SlidingAxis axes[rank];

  INGOT_DEVICE int taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }

  INGOT_DEVICE Corner corner(Index pixel) const {
    Corner corner{images.data};
#pragma unroll
    for (int i = rank - 1; i >= 0; --i) {
      const auto [rest, output] = divide(pixel, axes[i].outputs);
      corner.position[i] = static_cast<Position>(output * axes[i].stride - axes[i].pad_before);
      corner.address += corner.position[i] * axes[i].pitch;
      pixel = rest;
    }
    corner.address += offset(images.batches, pixel);
    return corner;
  }

  INGOT_DEVICE Tap tap(unsigned number) const {
    Tap tap{};
#pragma unroll
    for (int i = rank - 1; i >= 0; --i) {
      tap.shift[i] = static_cast<Position>(number % axes[i].taps) * axes[i].dilation;
      tap.offset += tap.shift[i] * axes[i].pitch;
      number /= axes[i].taps;
    }
    return tap;
  }

  INGOT_DEVICE bool holds(Corner corner, Tap tap) const {
    bool is_inside = true;
#pragma unroll
    for (int i = 0; i < rank; ++i) {
      const Position position = corner.position[i] + tap.shift[i];
      if (axes[i].may_overhang)
        is_inside &= (position >= 0) & (position < static_cast<Position>(axes[i].inputs));
    }
    return is_inside;
  }

  /// Whether the tap lies in the image or in its padding.
  INGOT_DEVICE bool padding_holds(Corner corner, Tap tap) const {
    bool is_inside = true;
#pragma unroll
    for (int i = 0; i < rank; ++i)
      is_inside &= corner.position[i] + tap.shift[i] < axes[i].inputs + axes[i].pad_after;
    return is_inside;
  }

  /// `n` channels at a tap, or `outside`.
  template <int n>
  INGOT_DEVICE Vec<float, n> load(Corner corner, Tap tap, Index channel, float outside) const {
    const Lanes<n> at{0, 0, channel};
    return holds(corner, tap) ? at.load(view(corner.address + tap.offset, 0_c, 0_c, images.columns))
                              : at.splat(outside);
  }
};

/// `images(i, pixel, channel)`, and the depth, height and width.
template <class Position, class Images>
INGOT_DEVICE SlidingWindow<Position, Images> sliding_window(Images images, SlidingAxis z,
                                                            SlidingAxis y, SlidingAxis x) {
  return {images, {z, y, x}};
}

}  // namespace ingot::rt
