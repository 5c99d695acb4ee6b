// Softmax and the norms: statistics of a row in f32, and then a map over it.
#pragma once

#include "backends/cuda/kernels/folds.cuh"
#include "backends/cuda/kernels/lanes.cuh"

namespace ingot::rt {

enum class RowKind : uint8_t { softmax, log_softmax, layer_norm, rms_norm };

/// Merges the values of each `threads` neighbouring threads, for all of them.
template <int threads, class Fold, int n>
INGOT_DEVICE Vec<float, n> merge_for_all(Vec<float, n> own) {
  const auto merge_in_warp = [&](int lanes) {
#pragma unroll
    for (int mask = 1; mask < lanes; mask *= 2)
      own = generate<n>([&](int i) { return Fold::merge(own[i], exchange(own[i], mask)); });
  };
  merge_in_warp(min(threads, warp_size));
  if constexpr (threads > warp_size) {
    constexpr int warps = threads / warp_size;
    __shared__ Vec<float, n> of_warps[warp_size];
    if (lane_index() == 0) of_warps[warp_index()] = own;
    __syncthreads();
    own = of_warps[warp_index() / warps * warps + lane_index() % warps];
    __syncthreads();
    merge_in_warp(warps);
  }
  return own;
}

/// One thread's vectors of a row that is not empty.
template <int width, int held, int threads, class Input>
class RowShare {
 public:
  INGOT_DEVICE RowShare(Input x, Index row, Index length) : x_(x), row_(row), length_(length) {
#pragma unroll
    for (int i = 0; i < held; ++i) values_[i] = clamped(i).load(x);
  }

  template <class Sink>
  INGOT_DEVICE void touch(Sink sink) const {
    touch_operands<held>(sink, [&](int i) { return Lanes<1>{0, row_, clamped(i).column}; });
  }

  /// Folds `terms(element)`, a vector of `n`, over the whole row.
  template <class Fold, int n, class Terms>
  INGOT_DEVICE Vec<float, n> fold(Terms terms) const {
    auto total = Lanes<n>{}.splat(Fold::empty());
    const auto take = [&](Vec<float, width> x, bool is_mine) {
      const auto all = generate<width>([&](int lane) { return terms(x[lane]); });
#pragma unroll
      for (int j = 0; j < n; ++j) {
        const float part = Fold::of(generate<width>([&](int lane) { return all[lane][j]; }), 0);
        total[j] = is_mine ? Fold::merge(total[j], part) : total[j];
      }
    };
#pragma unroll
    for (int i = 0; i < held; ++i) take(values_[i], column(i) < length_);
    for_others([&](Lanes<width> at) { take(at.load(x_), true); });
    return merge_for_all<threads, Fold>(total);
  }

  /// Hands `function(element)` to the sink, whose view is `y`, and what that stores to `then`.
  template <class Output, class Sink, class Then, class Function>
  INGOT_DEVICE void write(Output y, Sink sink, Then then, Function function) const {
    const auto store = [&](Vec<ElementOf<Output>, width> result, Lanes<width> at) {
      at.store_packed(y, result);
      then(generate<width>([&](int lane) { return unpack(result[lane]); }), at);
    };
    const auto mapped = [&](Vec<float, width> x) {
      return generate<width>([&](int lane) { return function(x[lane]); });
    };
    const auto results = generate<held>(
        [&](int i) { return result_of<Output>(sink, mapped(values_[i]), clamped(i)); });
#pragma unroll
    for (int i = 0; i < held; ++i) {
      if (column(i) < length_) store(results[i], clamped(i));
    }
    for_others(
        [&](Lanes<width> at) { store(result_of<Output>(sink, mapped(at.load(x_)), at), at); });
  }

 private:
  static INGOT_DEVICE int column(int i) { return (i * threads + thread_index() % threads) * width; }
  INGOT_DEVICE Lanes<width> clamped(int i) const {
    return {0, row_, min(column(i), length_ - width)};
  }

  template <class Take>
  INGOT_DEVICE void for_others(Take take) const {
#pragma unroll 2
    for (Lanes<width> at{0, row_, column(held)}; at.column < length_; at.column += threads * width)
      take(at);
  }

  Input x_;
  Index row_, length_;
  Vec<float, width> values_[held];
};

template <RowKind kind, class Row, class Write>
INGOT_DEVICE void normalize_row(const Row& row, float per_element, float epsilon, Write write) {
  using One = Vec<float, 1>;
  const auto sum = [&](auto term) {
    return row.template fold<Sum<float>, 1>([&](float x) { return One{term(x)}; })[0];
  };
  if constexpr (kind == RowKind::rms_norm) {
    const float scale = rsqrtf(sum([](float x) { return x * x; }) * per_element + epsilon);
    write([&](float x) { return x * scale; });
  } else if constexpr (kind == RowKind::layer_norm) {
    // The mean is rounded, so the second pass also sums what it has left over.
    const float mean = sum([](float x) { return x; }) * per_element;
    const auto moments = row.template fold<Sum<float>, 2>(
        [&](float x) { return Vec<float, 2>{x - mean, (x - mean) * (x - mean)}; });
    const float rest = moments[0] * per_element;
    const float scale =
        rsqrtf(scalar::maximum(moments[1] * per_element - rest * rest, 0.0F) + epsilon);
    write([&](float x) { return (x - mean - rest) * scale; });
  } else {
    const float highest = row.template fold<Max<float>, 1>([](float x) { return One{x}; })[0];
    const auto weight = [&](float x) { return exp2f((x - highest) * log2_e); };
    const float total = sum(weight);
    if constexpr (kind == RowKind::softmax) {
      write([&, scale = __fdividef(1, total)](float x) { return weight(x) * scale; });
    } else {
      write([&, shift = logf(total)](float x) { return x - highest - shift; });
    }
  }
}

/// sink(0, row, column) takes x(0, row, column), normalised over the row. `y` is its view.
/// `then` is a second sink, for the results of the first.
template <NormalizeConfig config, RowKind kind, class Input, class Output, class Sink, class Then>
INGOT_DEVICE void normalize(Index rows, Index length, float epsilon, Input x, Output y, Sink sink,
                            Then then) {
  constexpr int threads = config.row_threads, width = config.width, sector = 16;
  const Index own_row = Index{blockIdx.x} * config.rows() + thread_index() / threads;
  const Index row = min(own_row, rows - 1);
  const float per_element = 1 / static_cast<float>(length);
  const auto run = [&](const auto& share) {
    share.touch(sink);
    normalize_row<kind>(share, per_element, epsilon, [&](auto function) {
      if (own_row < rows) share.write(y, sink, then, function);
    });
  };
  const bool is_aligned = length % width == 0 && takes_vectors<width>([&](auto at) {
                            sink(at.load(x), at), then(at.load(y), at);
                          });
  if (blockIdx.x == 0 && length <= 4 * config.threads() * sector) {
    for (Index column = thread_index() * sector; column < length;
         column += config.threads() * sector)
      prefetch_operands(sink, {0, 0, column});
  }
  await_earlier_kernels();
  if (width == 1 || is_aligned) {
    run(RowShare<width, config.held, threads, Input>(x, row, length));
  } else {
    run(RowShare<1, config.held, threads, Input>(x, row, length));
  }
}

}  // namespace ingot::rt
