// Group norm of channels-last images, in two passes over runs of pixels; see GroupNormTask.
#pragma once

#include "backends/cpu/kernels/lanes.h"
#include "backends/cpu/kernels/math.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// The sums of some elements and of their squares. In f64 their difference keeps a variance that is
/// far smaller than the mean.
struct Moments {
  double sum, squares;
};

struct GroupNormConfig {
  int channels, groups;
  int run;  ///< The pixels that are summed in f32.
};

/// A float for each channel.
template <int channels>
struct ChannelPacks {
  Vec packs[(channels + width - 1) / width];

  INGOT_KERNEL_INLINE float get(int i) const { return packs[i / width][i % width]; }
  INGOT_KERNEL_INLINE void set(int i, float x) { packs[i / width][i % width] = x; }
};

template <GroupNormConfig config, class Input>
void measure_groups(Input x, Index image, Index first, Index end,
                    ChannelPacks<config.channels>* room, Moments* moments) {
  constexpr int group = config.channels / config.groups;
  auto &origins = room[0], &sums = room[1], &squares = room[2];
  // Distances from one pixel are small where the image is far from 0.
  for_lanes(image, first, 0, config.channels, [&](auto at) INGOT_INLINE_LAMBDA {
    origins.packs[at.column / width] = at.load(x);
    sums.packs[at.column / width] = squares.packs[at.column / width] = Vec{};
  });
  for (Index pixel = first + 1; pixel < end; ++pixel) {
    for_lanes(image, pixel, 0, config.channels, [&](auto at) INGOT_INLINE_LAMBDA {
      const Vec distance = at.load(x) - origins.packs[at.column / width];
      sums.packs[at.column / width] += distance;
      squares.packs[at.column / width] += distance * distance;
    });
  }
  for (int i = 0; i < config.groups; ++i) {
    moments[i] = {};
    for (int c = i * group; c < (i + 1) * group; ++c) {
      const double origin = origins.get(c), total = sums.get(c) + origin * (end - first);
      moments[i].sum += total;
      moments[i].squares += squares.get(c) + origin * (sums.get(c) + total);
    }
  }
}

/// Leaves in `room` each channel's mean, what its rounding left over, and its variance.
template <GroupNormConfig config>
void add_up_groups(const Moments* moments, Index pixels, ChannelPacks<config.channels>* room) {
  constexpr int group = config.channels / config.groups;
  for (int i = 0; i < config.groups; ++i) {
    Moments total{};
    for (Index run = 0; run * config.run < pixels; ++run) {
      total.sum += moments[run * config.groups + i].sum;
      total.squares += moments[run * config.groups + i].squares;
    }
    const double mean = total.sum / (pixels * group);
    const double variance = total.squares / (pixels * group) - mean * mean;
    for (int c = i * group; c < (i + 1) * group; ++c) {
      room[0].set(c, static_cast<float>(mean));
      room[1].set(c, static_cast<float>(mean - static_cast<float>(mean)));
      room[2].set(c, static_cast<float>(variance < 0 ? 0 : variance));
    }
  }
}

/// `partials` has room for the Moments of each group in each run.
template <GroupNormConfig config, class Input, class Sink>
void group_norm(ThreadPool& pool, Index batch, Index pixels, float epsilon, Input x, Sink sink,
                void* partials) {
  using Packs = ChannelPacks<config.channels>;
  static_assert(3 * sizeof(Packs) <= ThreadPool::scratch_bytes);
  auto* const moments = static_cast<Moments*>(partials);
  const Index runs = ceil_div(pixels, config.run);
  const double packs = static_cast<double>(batch * pixels) * ceil_div(config.channels, width);
  pool.share(batch * runs, 2 * packs, [&](Index begin, Index end, int part) {
    for (Index i = begin; i < end; ++i) {
      const Index first = i % runs * config.run;
      measure_groups<config>(x, i / runs, first, min(first + config.run, pixels),
                             pool.scratch<Packs>(part), moments + i * config.groups);
    }
  });
  pool.share(batch * pixels, 4 * packs, [&](Index begin, Index end, int part) {
    Packs* const room = pool.scratch<Packs>(part);
    const Sink own = sink;  // Locals stay in registers across the stores.
    for (Index image = begin / max(pixels, 1); image * pixels < end; ++image) {
      add_up_groups<config>(moments + image * runs * config.groups, pixels, room);
      for (Vec& variance : room[2].packs) variance = 1 / sqrt(variance + epsilon);
      const Index last = min(end - image * pixels, pixels);
      for (Index pixel = max(begin - image * pixels, 0); pixel < last; ++pixel) {
        for_lanes(image, pixel, 0, config.channels, [&](auto at) INGOT_INLINE_LAMBDA {
          const Index i = at.column / width;
          own((at.load(x) - room[0].packs[i] - room[1].packs[i]) * room[2].packs[i], at);
        });
      }
    }
  });
}

}  // namespace ingot::rt
