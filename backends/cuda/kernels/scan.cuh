// Running sums. Those of floats are kept in f64, so that a long one does not drift.
#pragma once

#include "backends/cuda/kernels/lanes.cuh"

namespace ingot::rt {

struct ScanConfig {
  int threads;
  int line_threads;  ///< Threads that share a running sum.

  INGOT_INLINE int lines() const { return threads / line_threads; }
};

struct ScanSizes {
  Index outer, length, inner;
};

template <class T>
INGOT_DEVICE auto scan_term(T x) {
  if constexpr (is_real<T>) {
    return static_cast<double>(x);
  } else {
    return static_cast<uint64_t>(x);  // It wraps.
  }
}

template <class T>
struct Prefix {
  T before, total;
};

/// The sum of `own` over the threads before this one, and over all, in a team of `threads`.
template <int threads, class T>
INGOT_DEVICE Prefix<T> prefix_in_team(T own) {
  Prefix<T> prefix{0, own};
#pragma unroll
  for (int mask = 1; mask < min(threads, warp_size); mask *= 2) {
    const T other = exchange(prefix.total, mask);
    if ((lane_index() & mask) != 0) prefix.before += other;
    prefix.total += other;
  }
  if constexpr (threads > warp_size) {
    __shared__ T of_warps[threads / warp_size];
    if (lane_index() == 0) of_warps[warp_index()] = prefix.total;
    __syncthreads();
    prefix.total = 0;
#pragma unroll
    for (int i = 0; i < threads / warp_size; ++i) {
      if (i == warp_index()) prefix.before += prefix.total;
      prefix.total += of_warps[i];
    }
    __syncthreads();
  }
  return prefix;
}

/// sink(i, k, j) takes the sum of source(i, 0..k, j).
template <ScanConfig config, bool exclusive, bool reverse, class Source, class Sink>
INGOT_DEVICE void scan(ScanSizes sizes, Source source, Sink sink) {
  constexpr int threads = config.line_threads, run = 4;
  static_assert(threads <= warp_size || threads == config.threads);
  using T = decltype(+source(Lanes<1>{})[0]);
  using Sum = decltype(scan_term(T{}));
  const Index lines = sizes.outer * sizes.inner;
  const Index own_line = Index{blockIdx.x} * config.lines() + thread_index() / threads;
  const Division line = divide(min(own_line, lines - 1), sizes.inner);
  const auto place = [&](Index step) {
    return Lanes<1>{line.quotient, reverse ? sizes.length - 1 - step : step, line.remainder};
  };

  Sum carry = 0;
  await_earlier_kernels();
#pragma unroll 1
  for (Index done = 0; done < sizes.length; done += threads * run) {
    const Index first = done + thread_index() % threads * run;
    const auto terms = generate<run>([&](int i) {
      const Sum term = scan_term(source(place(min(first + i, sizes.length - 1)))[0]);
      return first + i < sizes.length ? term : 0;
    });
    const auto prefix = prefix_in_team<threads>((terms[0] + terms[1]) + (terms[2] + terms[3]));
    Sum sum = carry + prefix.before;
#pragma unroll
    for (int i = 0; i < run; ++i) {
      const Lanes<1> at = place(first + i);
      if (own_line < lines && first + i < sizes.length)
        sink(at.splat(static_cast<T>(exclusive ? sum : sum + terms[i])), at);
      sum += terms[i];
    }
    carry += prefix.total;
  }
}

}  // namespace ingot::rt
