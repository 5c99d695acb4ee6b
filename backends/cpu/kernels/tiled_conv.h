// A convolution of bytes on tile registers, without patches: gathering those would take as long as
// the products of a few outputs. A tile's rows are neighbouring pixels of a padded image, and each
// row of the window is a line of their terms, padded to whole steps with weights of zero.
#pragma once

#include "backends/cpu/kernels/byte_engine.h"
#include "backends/cpu/kernels/images.h"
#include "backends/cpu/kernels/tile_product.h"

namespace ingot::rt {

/// The images have one group and no depth, and the window no dilation along x.
template <Index channels, class Source>
struct PaddedImages {
  using X = typename Source::X;
  using Y = typename Source::Y;

  Source images;
  uint8_t* data;  ///< With room for a tile's overhang at the end.
  Index height = (images.y.outputs - 1) * Y::stride + (Y::taps - 1) * Y::dilation + 1;
  Index line = ((images.x.outputs - 1) * X::stride + X::taps) * channels;

  void fill(Index row, uint8_t zero) const {
    uint8_t* const to = data + row * line;
    const Index y = row % height - images.y.pad_before, first = max(images.x.pad_before, 0),
                end = min(images.x.pad_before + images.x.inputs, line / channels);
    if (!images.y.holds(y) || first >= end)
      return static_cast<void>(__builtin_memset(to, zero, line));
    __builtin_memset(to, zero, first * channels);
    __builtin_memset(to + end * channels, zero, line - end * channels);
    const auto* from = images.data + row / height * images.image_pitch + y * images.y.pitch +
                       (first - images.x.pad_before) * images.x.pitch;
    if (images.channel_pitch == 1 && images.x.pitch == channels)
      return static_cast<void>(
          __builtin_memcpy(to + first * channels, from, (end - first) * channels));
    const Index channel_pitch = images.channel_pitch, pixel_pitch = images.x.pitch;
    for (Index x = first; x < end; ++x, from += pixel_pitch) {
#pragma GCC unroll 4
      for (Index c = 0; c < channels; ++c) to[x * channels + c] = from[c * channel_pitch];
    }
  }
};

template <Index channels, class Source, class N, class Weights, class Sink>
void tiled_conv(ThreadPool& pool, Source images, uint8_t* room, N n, Weights weights, Sink sink) {
  using X = typename Source::X;
  using Y = typename Source::Y;
  constexpr bool is_signed = same<typename Source::Element, int8_t>;
  const Index wide = images.x.outputs, pixels = images.y.outputs * wide;
  if (images.count * pixels == 0) return;
  const PaddedImages<channels, Source> padded{images, room};
  const auto zero_of = [&](Index image) -> int16_t {
    return *weights.zeros.at(0, image * pixels, 0);
  };  // NOLINT(bugprone-signed-char-misuse)
  const Index rows = images.count * padded.height;
  pool.share(rows, static_cast<double>(rows * padded.line) / (images.channel_pitch == 1 ? 16 : 1),
             [&](Index begin, Index end, int /*part*/) {
               for (Index row = begin; row < end; ++row)
                 padded.fill(row, static_cast<uint8_t>(zero_of(row / padded.height)));
             });

  // A half is some pixels of one row of the result, and a pair is two of one image.
  const Index across = ceil_div(wide, tile_half), halves = images.y.outputs * across,
              pairs = ceil_div(halves, 2);
  const double cycles = static_cast<double>(images.count * pairs * n) * (weights.chunks + 16);
  pool.share(images.count * pairs, cycles, [&](Index begin, Index end, int /*part*/) {
    TileRegisters registers;
    registers.configure(tile_half, tile_step);
    for (Index pair = begin; pair < end; ++pair) {
      const Index image = pair / pairs, upper = pair % pairs * 2,
                  lower = min(upper + 1, halves - 1);
      const auto start = [&](Index half) {
        return room + (image * padded.height + half / across * Y::stride) * padded.line +
               half % across * tile_half * X::stride * channels;
      };
      const TileRows a{start(upper),
                       start(lower) - start(upper),
                       X::stride * channels,
                       ceil_div(X::taps * channels, tile_step),
                       tile_step,
                       Y::taps,
                       Y::dilation * padded.line};
      const int16_t zero = zero_of(image);
      for (Index column = 0; column < n; column += longest_span) {
        alignas(64) int32_t sums[2 * tile_half][longest_span];
        const Index columns = min(n - column, longest_span);
        for (Index c = 0; c < columns; c += tile_columns) {
          start_without_zeros(sums[0] + c, weights.sums + column + c, &zero, zero != 0 ? 1 : 0);
          multiply_tiles<is_signed, true>(
              a, weights.codes + (column + c) * weights.chunks * chunk_terms,
              zero != 0 ? Starts::one_row : Starts::none, sums[0] + c, [] {});
        }
        for (Index half = upper; half <= lower; ++half) {
          const Index x = half % across * tile_half;
          drain<longest_span, N::value % width != 0>(
              sums[(half - upper) * tile_half], image * pixels + half / across * wide + x,
              min(wide - x, tile_half), column, columns, sink);
        }
      }
    }
  });
}

}  // namespace ingot::rt
