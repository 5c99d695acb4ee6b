// Gathers what the windows of some output pixels read, as the rows of a matrix.
#pragma once

#include "backends/cpu/kernels/images.h"

namespace ingot::rt {

/// A patch is a sequence of runs, each of which is contiguous in the input: `channels` channels
/// of `taps` neighbouring taps. The runs go over the window first, and then over the channels.
struct PatchRun {
  Index taps, channels;

  constexpr Index length() const { return taps * channels; }
};

// These two write whole packs. The next run, or the slack at the row's end, takes the excess.

template <Index length, class T>
INGOT_KERNEL_INLINE void copy_run(const T* from, float* to) {
  constexpr Index edge = length % width;
#pragma GCC unroll 4
  for (Index i = 0; i < length - edge; i += width) store(to + i, load(from + i));
  if (edge > 0) store(to + length - edge, load_first(from + length - edge, edge));
}

template <Index length>
INGOT_KERNEL_INLINE void zero_run(float* to) {
  for (Index i = 0; i < length; i += width) store(to + i, Vec{});
}

struct PatchBlock {
  Index first_pixel, pixels, first_channel, first_run, runs;
  float* rows;
  Index pitch;  ///< At least a pack more than the runs take.
};

/// Their rows stay in L1 from one short run to the next.
inline constexpr Index patches_at_a_time = 32;

/// One run of `count` neighbouring patches, the first of which starts at `x`. They overlap, so
/// their line is looked up once. `row` is null in the padding.
template <PatchRun run, class Source>
INGOT_KERNEL_INLINE void decode_runs(const Source& images, const uint8_t* row, Index channel,
                                     Index x, Index count, float* to, Index pitch) {
  constexpr Index stride = Source::X::stride;
  float line[((patches_at_a_time - 1) * stride + run.taps) * run.channels];
  for (Index i = 0; i < (count - 1) * stride + run.taps; ++i) {
    const bool is_inside = row && images.x.holds(x + i);
#pragma GCC unroll 4
    for (Index c = 0; c < run.channels; ++c)
      line[i * run.channels + c] =
          is_inside ? images.read(row + (x + i) * images.x.pitch + c, channel + c)[0] : 0;
  }
  for (Index i = 0; i < count; ++i)
    copy_run<run.length()>(line + i * stride * run.channels, to + i * pitch);
}

template <PatchRun run, class Source>
[[gnu::noinline]] void gather_patches(const Source images, const PatchBlock block) {
  using X = typename Source::X;
  constexpr Index per_row = X::taps / run.taps, per_plane = per_row * Source::Y::taps,
                  per_window = per_plane * Source::Z::taps;

  for (Index done = 0, count = 0; done < block.pixels; done += count) {
    const Index pixel = block.first_pixel + done, first_x = pixel % images.x.outputs;
    const OutputRow row = images.output_row(pixel / images.x.outputs);
    count = min(min(block.pixels - done, images.x.outputs - first_x), patches_at_a_time);
    for (Index i = 0; i < block.runs; ++i) {
      const Index number = block.first_run + i, tap_z = number % per_window / per_plane,
                  tap_y = number % per_plane / per_row;
      const Index channel = block.first_channel + number / per_window * run.channels;
      const auto* from = images.input_row(row, tap_z, tap_y) + channel * images.channel_pitch;
      const bool is_inside = images.holds_row(row, tap_z, tap_y);
      // The positions at which a whole run can start.
      const auto starts =
          static_cast<uint64_t>(is_inside ? max(images.x.inputs - run.taps + 1, 0) : 0);
      float* to = block.rows + done * block.pitch + i * run.length();
      Index x = images.x.input(first_x, number % per_row * run.taps);
      if constexpr (Source::is_coded) {
        decode_runs<run>(images, is_inside ? from : nullptr, channel, x, count, to, block.pitch);
      } else {
        for (const Index end = x + count * X::stride; x < end; x += X::stride, to += block.pitch) {
          if (__builtin_expect(static_cast<uint64_t>(x) < starts, 1)) {
            copy_run<run.length()>(from + x * images.x.pitch, to);
            continue;
          }
          zero_run<run.length()>(to);
          for (Index tap = 0; run.taps > 1 && is_inside && tap < run.taps; ++tap) {
            if (images.x.holds(x + tap))  // The excess is zeros.
              copy_run<run.channels>(from + (x + tap) * images.x.pitch, to + tap * run.channels);
          }
        }
      }
    }
  }
}

}  // namespace ingot::rt
