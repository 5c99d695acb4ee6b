// Group norm of channels-last images. A block has a strip of whole groups of one image, and each of
// its threads keeps to one vector of channels.
//
// Small images take one kernel. For larger ones, the grid's second axis deals the pixels out to
// slices: a first kernel leaves the moments of each, and a second adds them up and normalises.
#pragma once

#include "backends/cuda/kernels/lanes.cuh"

namespace ingot::rt {

/// The sums of some elements and of their squares. In f64 their difference keeps a variance that is
/// far smaller than the mean.
struct alignas(16) Moments {
  double sum, squares;

  INGOT_DEVICE void operator+=(Moments other) {
    sum += other.sum;
    squares += other.squares;
  }
};

/// How a block's threads add up: by rows of pixels, and then by parts of those rows.
template <int rows, int parts, int strip>
struct StripSums {
  alignas(16) float sums[rows][strip];
  alignas(16) float squares[rows][strip];
  Moments of_parts[parts][strip];
  int counts[rows];
};

template <int rows, int parts, int strip>
INGOT_DEVICE auto& strip_sums() {
  __shared__ StripSums<rows, parts, strip> shared;
  return shared;
}

enum class GroupNormStage : uint8_t { both, measure, apply };

template <GroupNormConfig config, bool has_vectors, class Input>
class GroupStrip {
  static constexpr int width = config.width, strip = config.strip, rows = config.rows();
  static constexpr int parts = min(config.threads / strip, rows);
  static constexpr int groups = strip / config.group, unroll = has_vectors ? config.unroll : 1;

 public:
  INGOT_DEVICE GroupStrip(Index pixels, Index channels, Input x) : x_(x) {
    const auto [image, number] = divide(blockIdx.x, channels / strip);
    corner_ = {image, Index{blockIdx.y} * rows, number * strip};
    const Index left = own_row() < rows ? max(pixels - corner_.row - own_row(), 0) : 0;
    rounds_ = static_cast<int>(divide(left + stride() - 1, stride()).quotient);
  }

  /// Calls `take(group, moments)` in one thread for each group, with those of this slice.
  template <class Take>
  INGOT_DEVICE void measure(Take take) const {
    auto& shared = strip_sums<rows, parts, strip>();

    // Distances from one pixel are small where the image is far from 0, so f32 holds their sums.
    const auto origin = load({corner_.batch, corner_.row, own(0).column});
    const int part = thread_index() / strip, channel = thread_index() % strip;
    const double start = Lanes<1>{corner_.batch, corner_.row, corner_.column + channel}.load(x_)[0];
    auto sum = Lanes<width>{}.splat(0.0F), square = sum;
    // Backwards, since the cache holds what was written last, and then what `apply` reads first.
#pragma unroll 1
    for (int last = rounds_ - 1; last >= 0; last -= unroll) {
      const auto all = generate<unroll>([&](int i) { return load(own(::max(last - i, 0))); });
#pragma unroll
      for (int i = 0; i < unroll; ++i) {
        if (last < i) continue;
        const auto distance = sub(all[i], origin);
        sum = add(sum, distance);
        square = add(square, mul(distance, distance));
      }
    }
    if (own_row() < rows) {
      store_vector(&shared.sums[own_row()][inset()], sum);
      store_vector(&shared.squares[own_row()][inset()], square);
      if (inset() == 0) shared.counts[own_row()] = rounds_;
    }
    __syncthreads();
    if (part < parts) {
      float first = 0, second = 0;
      int n = 0;
#pragma unroll
      for (int i = 0; i < rows; i += parts) {
        if (i + part >= rows) break;
        first += shared.sums[i + part][channel];
        second += shared.squares[i + part][channel];
        n += shared.counts[i + part];
      }
      const double total = first + n * start;
      shared.of_parts[part][channel] = {total, second + start * (first + total)};
    }
    __syncthreads();
    add_up(parts * config.group, take, [&](int group, unsigned i) {
      return shared.of_parts[i / config.group][group * config.group + i % config.group];
    });
  }

  /// Calls `take(group, total)` in one thread for each group, with the sum of `term(group, i)`.
  template <class Take, class Term>
  static INGOT_DEVICE void add_up(int count, Take take, Term term) {
    constexpr int lanes = config.group_lanes();
    const int group = thread_index() / lanes;
    Moments total{};
#pragma unroll 4
    for (int i = thread_index() % lanes; group < groups && i < count; i += lanes)
      total += term(group, i);
#pragma unroll
    for (int mask = 1; mask < lanes; mask *= 2) total += exchange(total, mask);
    if (group < groups && thread_index() % lanes == 0) take(group, total);
  }

  /// `statistics` has for each group the mean, what its rounding left over, and the scale.
  template <class Output, class Sink>
  INGOT_DEVICE void apply(const Vec<float, 3>* statistics, Output y, Sink sink) const {
    const auto of = [&](int i) { return statistics[(inset() + i) / config.group]; };
    // A mean that is far from 0 must come off first, unless the elements are too coarse to show it.
    constexpr bool is_coarse = sizeof(ElementOf<Input>) == 2;
    const auto mean = generate<width>([&](int i) { return is_coarse ? 0 : of(i)[0]; });
    const auto shift =
        generate<width>([&](int i) { return -(of(i)[0] - mean[i] + of(i)[1]) * of(i)[2]; });
    const auto scale = generate<width>([&](int i) { return of(i)[2]; });
    const auto normalized = [&](int round) {
      return add(mul(sub(load(own(round)), mean), scale), shift);
    };
    if constexpr (has_vectors) {
#pragma unroll 1
      for (int first = 0; first < rounds_; first += unroll) {
        // A branch would make each load wait for the one before, so the last one may be repeated.
        const auto all = generate<unroll>([&](int i) {
          const int round = ::min(first + i, rounds_ - 1);
          return result_of<Output>(sink, normalized(round), own(round));
        });
#pragma unroll
        for (int i = 0; i < unroll; ++i) {
          if (first + i < rounds_) own(first + i).store_packed(y, all[i]);
        }
      }
    } else {
#pragma unroll 1
      for (int round = 0; round < rounds_; ++round) {
        const auto all = normalized(round);
        const Lanes<width> at = own(round);
#pragma unroll
        for (int i = 0; i < width; ++i)
          sink(Vec<float, 1>{all[i]}, Lanes<1>{at.batch, at.row, at.column + i});
      }
    }
  }

  /// Brings the sink's weights for this thread's channels close.
  template <class Sink>
  INGOT_DEVICE void prefetch_for(Sink sink) const {
    if (own_row() == 0) prefetch_operands(sink, {corner_.batch, corner_.row, own(0).column});
  }

 private:
  static INGOT_DEVICE int own_row() { return thread_index() / (strip / width); }
  static INGOT_DEVICE int inset() { return thread_index() % (strip / width) * width; }
  static INGOT_DEVICE int stride() { return static_cast<int>(gridDim.y) * rows; }
  INGOT_DEVICE Lanes<width> own(int round) const {
    return {corner_.batch, corner_.row + own_row() + Index{round} * stride(),
            corner_.column + inset()};
  }

  INGOT_DEVICE Vec<float, width> load(Lanes<width> at) const {
    if constexpr (has_vectors) return at.load(x_);
    return generate<width>(
        [&](int i) { return Lanes<1>{at.batch, at.row, at.column + i}.load(x_)[0]; });
  }

  Input x_;
  Lanes<1> corner_;
  int rounds_;  ///< The pixels of this thread.
};

/// See GroupNormTask. No slice is empty, and `partials` has Moments for each group of each.
template <GroupNormConfig config, GroupNormStage stage, class Input, class Output, class Sink>
INGOT_DEVICE void group_norm(Index pixels, Index channels, float epsilon, Input x, Output y,
                             Sink sink, void* partials = nullptr) {
  constexpr int groups = config.strip / config.group;
  __shared__ Vec<float, 3> statistics[groups];
  const auto partial = [&](int group, Index slice) -> Moments& {
    return static_cast<Moments*>(
        partials)[(Index{blockIdx.x} * groups + group) * gridDim.y + slice];
  };
  const double per_element = 1 / static_cast<double>(pixels * config.group);
  const auto conclude = [&](int group, Moments total) {
    const double mean = total.sum * per_element;
    const auto variance = static_cast<float>(total.squares * per_element - mean * mean);
    const auto rounded = static_cast<float>(mean);
    statistics[group] = {rounded, static_cast<float>(mean - rounded),
                         rsqrtf(scalar::maximum(variance, 0.0F) + epsilon)};
  };
  const auto run = [&](const auto& strip) {
    if (stage != GroupNormStage::apply && blockIdx.y == 0) strip.prefetch_for(sink);
    await_earlier_kernels();
    if constexpr (stage == GroupNormStage::measure) {
      strip.measure([&](int group, Moments own) { partial(group, blockIdx.y) = own; });
    } else {
      if constexpr (stage == GroupNormStage::both) {
        strip.measure(conclude);
      } else {
        strip.add_up(static_cast<int>(gridDim.y), conclude, partial);
      }
      __syncthreads();
      strip.apply(statistics, y, sink);
    }
  };
  if (takes_vectors<config.width>([&](auto at) { sink(at.load(x), at); })) {
    run(GroupStrip<config, true, Input>(pixels, channels, x));
  } else {
    run(GroupStrip<config, false, Input>(pixels, channels, x));
  }
}

}  // namespace ingot::rt
