// Pooling with lanes over pixels. The rows of the windows are folded into lines first, and then
// their columns, so a window costs the sum of its sides.
#pragma once

#include "backends/cpu/kernels/pooling.h"
#include "backends/cpu/kernels/reducers.h"

namespace ingot::rt {

template <class Reducer, Index taps, class Read>
INGOT_KERNEL_INLINE Vec fold_taps(Read read) {
  Vec total = read(0);
#pragma GCC unroll 8
  for (Index t = 1; t + 1 < taps; t += 2)
    total = combine_pair<Reducer>(total, read(t), read(t + 1));
  return taps % 2 == 0 ? Reducer::combine(total, read(taps - 1)) : total;
}

/// Some neighbouring outputs of some rows of one channel. Its rows count through the depth too.
struct PoolBlock {
  Index image, channel, top, bottom, left, right;
};

template <Pooling kind, class Reducer, class Source, class Sink>
struct LinePooler {
  using X = typename Source::X;
  static constexpr Index rows_in_window = Source::Z::taps * Source::Y::taps;
  /// A block's lines take about this many floats, and stay in L1.
  static constexpr Index floats = 4096;
  static constexpr Index most_columns = max(floats / 4 / X::stride / width, 1) * width;

  /// What `columns` outputs read, in whole packs, and one pack to spare.
  static constexpr Index line_floats(Index columns) {
    return (ceil_div(columns, width) * X::stride + ceil_div((X::taps - 1) * X::dilation, width) +
            1) *
           width;
  }
  static_assert((floats + line_floats(most_columns) + most_columns) * sizeof(float) <=
                ThreadPool::scratch_bytes);

  Source images;
  Sink sink;

  INGOT_KERNEL_INLINE OutputRow row_of(const PoolBlock& block, Index row) const {
    return {block.image, row / images.y.outputs, row % images.y.outputs};
  }

  /// Folds the rows of the windows for the inputs from `begin` up to `end`.
  INGOT_KERNEL_INLINE void fold_rows(OutputRow row, Index channel, Index begin, Index end,
                                     float* to) const {
    using Y = typename Source::Y;
    const auto fold_all = [&](auto fold) INGOT_INLINE_LAMBDA {
      for_lanes(0, 0, begin, end, [&](auto at) INGOT_INLINE_LAMBDA {
        store(to + (at.column - begin), fold([&](const auto* start) INGOT_INLINE_LAMBDA {
                return at.load(
                    view(start + channel * images.channel_pitch, 0_c, 0_c, images.x.pitch));
              }));
      });
    };
    if (images.holds_row(row, 0, 0) && images.holds_row(row, Source::Z::taps - 1, Y::taps - 1)) {
      return fold_all([&](auto read) INGOT_INLINE_LAMBDA {
        return fold_taps<Reducer, rows_in_window>([&](Index t) INGOT_INLINE_LAMBDA {
          return read(images.input_row(row, t / Y::taps, t % Y::taps));
        });
      });
    }
    fold_all([&](auto read) INGOT_INLINE_LAMBDA {
      Vec total = Reducer::template neutral<Vec>();
      images.for_rows_inside(row, [&](const auto* start, Index /*number*/) INGOT_INLINE_LAMBDA {
        total = Reducer::combine(total, read(start));
      });
      return total;
    });
  }

  INGOT_KERNEL_INLINE void fill_lines(const PoolBlock& block, Index pitch, float* line) const {
    const Vec padding = Reducer::template neutral<Vec>();
    const Index first = images.x.input(block.left, 0),
                length = images.x.input(block.right - 1, X::taps - 1) + 1 - first;
    const Index begin = min(max(-first, 0), length),
                end = min(max(images.x.inputs - first, 0), length);
    for (Index row = block.top; row < block.bottom; ++row, line += pitch) {
      for (Index i = 0; i < begin; i += width) store(line + i, padding);
      fold_rows(row_of(block, row), block.channel, first + begin, first + end, line + begin);
      for (Index i = end; i < length; i += width) store(line + i, padding);
    }
  }

  INGOT_KERNEL_INLINE void run(const PoolBlock& block, Index pitch, float* scratch) const {
    float *counts = scratch, *line = scratch + most_columns;
    fill_lines(block, pitch, line);
    for (Index x = block.left; kind != Pooling::max && x < block.right; ++x)
      counts[x - block.left] = static_cast<float>(counted_taps<kind>(images.x, x));
    for (Index number = block.top; number < block.bottom; ++number, line += pitch) {
      const OutputRow row = row_of(block, number);
      const auto rows = static_cast<float>(counted_taps<kind>(images.z, row.z) *
                                           counted_taps<kind>(images.y, row.y));
      const Index pixel = number * images.x.outputs + block.left;
      for_lanes(block.image, block.channel, pixel, pixel + block.right - block.left,
                [&](auto at) INGOT_INLINE_LAMBDA {
                  const Index x = at.column - pixel;
                  const Vec total = fold_taps<Reducer, X::taps>([&](Index t) INGOT_INLINE_LAMBDA {
                    return load_every<X::stride>(line + x * X::stride + t * X::dilation);
                  });
                  sink(kind == Pooling::max ? total : total / (load(counts + x) * rows), at);
                });
    }
  }
};

/// The sink takes (image, channel, pixel).
template <Pooling kind, class Reducer, class Source, class Sink>
void planar_pooling(ThreadPool& pool, Source source, Index channels, Sink sink) {
  using Pooler = LinePooler<kind, Reducer, Source, Sink>;
  if (source.output_pixels() == 0) return;
  struct Cuts {
    Index rows, pitch, band, down, across;
  };
  const auto cuts_of = [](const Source& images) INGOT_INLINE_LAMBDA {
    const Index rows = images.z.outputs * images.y.outputs,
                pitch = Pooler::line_floats(min(images.x.outputs, Pooler::most_columns)),
                band = max(Pooler::floats / pitch, 1);
    return Cuts{rows, pitch, band, ceil_div(rows, band),
                ceil_div(images.x.outputs, Pooler::most_columns)};
  };
  constexpr double taps = Pooler::rows_in_window * Source::X::stride + Source::X::taps;
  const double packs = static_cast<double>(source.output_pixels() * channels) / width;
  const Index jobs = source.count * channels * cuts_of(source).down * cuts_of(source).across;
  pool.share(jobs, (taps + 4) * packs, [&](Index begin, Index end, int part) {
    const Pooler pooler{source, sink};  // Locals stay in registers across the stores.
    const auto [rows, pitch, band, down, across] = cuts_of(pooler.images);
    for (Index job = begin; job < end; ++job) {
      const Index plane = job / across / down, top = job / across % down * band,
                  left = job % across * Pooler::most_columns;
      pooler.run({plane / channels, plane % channels, top, min(top + band, rows), left,
                  min(left + Pooler::most_columns, pooler.images.x.outputs)},
                 pitch, pool.scratch<float>(part));
    }
  });
}

}  // namespace ingot::rt
