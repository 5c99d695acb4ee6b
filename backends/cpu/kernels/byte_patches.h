// The rows of a convolution of bytes: each pixel's taps, one after another.
#pragma once

#include "backends/cpu/kernels/dot_product.h"
#include "backends/cpu/kernels/images.h"

namespace ingot::rt {

/// The channels are dense, and `inputs` are those of one group.
template <Index inputs, class Source, class Zeros>
struct BytePatches {
  using X = typename Source::X;
  static constexpr Index line = X::taps * inputs, terms = Source::Z::taps * Source::Y::taps * line;
  static constexpr Index pitch = ceil_div(terms, chunk_terms) * chunk_terms;

  Source images;
  Zeros zeros;

  Terms<uint8_t> read(Index group, Index first, int count, uint8_t* room) const {
    OutputRow row = images.output_row(first / images.x.outputs);
    Index x = first % images.x.outputs;
    for (int r = 0; r < count; ++r, ++x) {
      if (x == images.x.outputs) {
        row = images.output_row((first + r) / images.x.outputs);
        x = 0;
      }
      gather(group, row, x, static_cast<uint8_t>(*zeros.at(0, first + r, 0)), room + r * pitch);
    }
    return {room, pitch, pitch};
  }

 private:
  INGOT_KERNEL_INLINE void gather(Index group, OutputRow row, Index x, uint8_t zero,
                                  uint8_t* to) const {
    const TapRange inside = images.x.taps_inside(x);
    const bool is_one_run = inside.count() == X::taps && X::dilation * images.x.pitch == inputs;
    if (terms < pitch) fill<chunk_terms>(to + pitch - chunk_terms, zero);
    if (Source::Z::taps == 1 && is_one_run && images.holds_row(row, 0, 0) &&
        images.holds_row(row, 0, Source::Y::taps - 1)) {
      const auto* from = reinterpret_cast<const uint8_t*>(images.input_row(row, 0, 0)) +
                         group * inputs + images.x.input(x, 0) * images.x.pitch;
#pragma GCC unroll 8
      for (Index y = 0; y < Source::Y::taps; ++y)
        copy<line>(to + y * line, from + y * Source::Y::dilation * images.y.pitch);
      return;
    }
    for (Index z = 0; z < Source::Z::taps; ++z) {
      for (Index y = 0; y < Source::Y::taps; ++y, to += line) {
        if (!images.holds_row(row, z, y)) {
          fill<line>(to, zero);
          continue;
        }
        const auto* from =
            reinterpret_cast<const uint8_t*>(images.input_row(row, z, y)) + group * inputs;
        if (is_one_run) {
          copy<line>(to, from + images.x.input(x, 0) * images.x.pitch);
          continue;
        }
        for (Index tap = 0; tap < X::taps; ++tap) {
          if (tap >= inside.begin && tap < inside.end)
            copy<inputs>(to + tap * inputs, from + images.x.input(x, tap) * images.x.pitch);
          else
            fill<inputs>(to + tap * inputs, zero);
        }
      }
    }
  }

  // For these sizes GCC would take string instructions, which start slowly.
  template <Index bytes>
  INGOT_KERNEL_INLINE static void copy(uint8_t* to, const uint8_t* from) {
#pragma GCC unroll 6
    for (Index i = 0; i + chunk_terms <= bytes; i += chunk_terms) {
      auto some = load_bits<ChunkRow>(from + i);
      __builtin_memcpy(to + i, &some, chunk_terms);
    }
    // What is left goes in at most two pieces, which overlap.
    constexpr Index rest = bytes % chunk_terms,
                    piece = Index{1} << (63 - __builtin_clzll(rest | 1));
    if constexpr (rest > 0) __builtin_memcpy(to + bytes - rest, from + bytes - rest, piece);
    if constexpr (rest > piece) __builtin_memcpy(to + bytes - piece, from + bytes - piece, piece);
  }

  template <Index bytes>
  INGOT_KERNEL_INLINE static void fill(uint8_t* to, uint8_t value) {
    const ChunkRow some = ChunkRow{} + value;
    for (Index i = 0; i + chunk_terms <= bytes; i += chunk_terms)
      __builtin_memcpy(to + i, &some, chunk_terms);
    __builtin_memcpy(to + bytes - bytes % chunk_terms, &some, bytes % chunk_terms);
  }
};

template <Index inputs, class Source, class Zeros>
BytePatches<inputs, Source, Zeros> byte_patches(Source images, Zeros zeros) {
  return {images, zeros};
}

}  // namespace ingot::rt
