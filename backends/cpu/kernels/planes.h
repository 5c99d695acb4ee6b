// A convolution whose lanes run over pixels works on a block of outputs at a time.
// Its inputs are copied to planes in scratch memory, with their padding and dealt out by the
// strides, so that each tap reads whole packs at a fixed offset and no loop tests for an edge.
#pragma once

#include "backends/cpu/kernels/images.h"
#include "backends/cpu/kernels/plane_phases.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// The most outputs in a row of a block, and the most floats in a plane, which must hold a row's.
struct PlaneLimits {
  Index columns, floats;
};

/// What a kernel may read or write past the end of a plane.
inline constexpr Index plane_slack = 8 * width;

/// `count` elements that are `step` apart. Up to a pack more is overwritten.
template <class T>
INGOT_KERNEL_INLINE void copy_line(const T* from, Index step, Index count, float* to) {
  Index i = 0;
  if (step == 1) {
    for (; i + width <= count; i += width) store(to + i, load(from + i));
    if (i < count) store(to + i, load_first(from + i, static_cast<int>(count - i)));
  } else if (step == 2 && count > 0) {
    for (; i + width < count; i += width)
      store(to + i, even_lanes(load(from + 2 * i), load(from + 2 * i + width)));
    const auto rest = static_cast<int>(2 * (count - i) - 1);
    store(to + i, rest < width ? even_lanes(load_first(from + 2 * i, rest), Vec{})
                               : even_lanes(load(from + 2 * i),
                                            load_first(from + 2 * i + width, rest - width)));
  } else {
#pragma GCC unroll 4
    for (; i < count; ++i) to[i] = load_one(from + i * step)[0];
  }
}

/// The blocks of some images. All have one size, so the last ones may overhang.
template <PlaneLimits limits, class Source>
struct PlaneBlocks {
  using Z = typename Source::Z;
  using Y = typename Source::Y;
  using X = typename Source::X;
  static constexpr Phases down{Y::taps, Y::stride, Y::dilation},
      across{X::taps, X::stride, X::dilation};
  /// The planes of a channel are [taps along z][phases down][phases across].
  static constexpr Index channel_planes = Z::taps * down.count() * across.count();

  struct Corner {
    OutputRow row;
    Index x;
  };

  Source images;

  INGOT_KERNEL_INLINE Index blocks_across() const {
    return ceil_div(images.x.outputs, limits.columns);
  }
  INGOT_KERNEL_INLINE Index columns() const {
    return min(ceil_div(images.x.outputs, blocks_across() * width) * width, images.x.outputs);
  }
  INGOT_KERNEL_INLINE Index pitch() const { return columns() + across.halo(); }
  INGOT_KERNEL_INLINE Index blocks_down() const {
    return ceil_div(images.y.outputs, limits.floats / pitch() - down.halo());
  }
  INGOT_KERNEL_INLINE Index rows() const { return ceil_div(images.y.outputs, blocks_down()); }
  INGOT_KERNEL_INLINE Index plane() const { return (rows() + down.halo()) * pitch(); }
  INGOT_KERNEL_INLINE Index per_image() const {
    return images.z.outputs * blocks_down() * blocks_across();
  }

  INGOT_KERNEL_INLINE Corner corner(Index image, Index block) const {
    const Index band = block / blocks_across();
    return {{image, band / blocks_down(), band % blocks_down() * rows()},
            block % blocks_across() * columns()};
  }

  /// Where among a channel's planes a row of the window starts to read, and a tap within that row.
  INGOT_KERNEL_INLINE Index row_offset(Index row) const {
    return (row / Y::taps * down.count() + down.phase(row % Y::taps)) * across.count() * plane() +
           down.shift(row % Y::taps) * pitch();
  }
  INGOT_KERNEL_INLINE Index tap_offset(Index tap) const {
    return across.phase(tap) * plane() + across.shift(tap);
  }

  /// Fills one channel's planes, and the slack after them.
  [[gnu::noinline]] void fill(Corner corner, Index channel, float* planes) const {
    const PlaneBlocks own = *this;  // Locals stay in registers across the stores.
    for (Index i = 0; i < channel_planes; ++i) {
      own.fill_plane(corner, channel, i / across.count() / down.count(),
                     i / across.count() % down.count(), i % across.count(),
                     planes + i * own.plane());
    }
    for (Index i = 0; i < plane_slack; i += width)
      store(planes + channel_planes * own.plane() + i, Vec{});
  }

  INGOT_KERNEL_INLINE void fill_plane(Corner corner, Index channel, Index tap_z, Index phase_y,
                                      Index phase_x, float* to) const {
    const Index length = pitch(), first = images.x.input(corner.x, phase_x);
    const Index begin = min(ceil_div(max(-first, 0), X::stride), length),
                end = min(ceil_div(max(images.x.inputs - first, 0), X::stride), length);
    const Index start =
        channel * images.channel_pitch + (first + begin * X::stride) * images.x.pitch;
    OutputRow row = corner.row;
    for (const Index last = row.y + rows() + down.halo(); row.y < last; ++row.y, to += length) {
      Index done = 0;
      if (images.holds_row(row, tap_z, phase_y)) {
        for (; done < begin; done += width) store(to + done, Vec{});
        const auto* from = images.input_row(row, tap_z, phase_y) + start;
        const Index step = X::stride * images.x.pitch;
        if constexpr (Source::is_coded) {
          for (Index i = 0; i < end - begin; ++i)
            to[begin + i] = images.read(from + i * step, channel)[0];
        } else {
          copy_line(from, step, end - begin, to + begin);
        }
        done = end;
      }
      for (; done < length; done += width) store(to + done, Vec{});
    }
  }

  /// Calls `visit(y, pixel, count)` for each row of a block's outputs, with its first pixel's
  /// number in the image.
  template <class Visit>
  INGOT_KERNEL_INLINE void for_rows(Corner corner, Visit visit) const {
    const Index count = blocks_across() == 1 ? Index{images.x.outputs}
                                             : max(min(images.x.outputs - corner.x, columns()), 0);
    for (Index y = 0, end = min(images.y.outputs - corner.row.y, rows()); y < end; ++y) {
      visit(y, (corner.row.z * images.y.outputs + corner.row.y + y) * images.x.outputs + corner.x,
            count);
    }
  }
};

}  // namespace ingot::rt
