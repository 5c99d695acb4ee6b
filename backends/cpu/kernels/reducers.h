#pragma once

#include "backends/cpu/kernels/doubles.h"

namespace ingot::rt {

template <class V>
INGOT_KERNEL_INLINE V highest() {
  if constexpr (same<V, Vec>)
    return splat(infinity);
  else if constexpr (same<V, F64>)
    return splat(double{infinity});
  else if constexpr (same<V, I32>)
    return splat(int32_t{INT32_MAX});
  else
    return splat(int64_t{INT64_MAX});
}

template <class V>
INGOT_KERNEL_INLINE V lowest() {
  if constexpr (IntegerPack<V>)
    return ~highest<V>();
  else
    return -highest<V>();
}

// clang-format off
struct Sum {
  template <class V> INGOT_KERNEL_INLINE static V neutral() { return V{}; }
  template <class V> INGOT_KERNEL_INLINE static V combine(V a, V b) { return a + b; }
};

struct Prod {
  template <class V> INGOT_KERNEL_INLINE static V neutral() { return V{} + 1; }
  template <class V> INGOT_KERNEL_INLINE static V combine(V a, V b) { return a * b; }
};

struct Max {
  template <class V> INGOT_KERNEL_INLINE static V neutral() { return lowest<V>(); }
  template <class V> INGOT_KERNEL_INLINE static V combine(V a, V b) { return maximum(a, b); }
  /// False if either is NaN.
  template <class V> INGOT_KERNEL_INLINE static Mask no_better(V a, V b) { return less_equal(a, b); }
};

struct Min {
  template <class V> INGOT_KERNEL_INLINE static V neutral() { return highest<V>(); }
  template <class V> INGOT_KERNEL_INLINE static V combine(V a, V b) { return minimum(a, b); }
  template <class V> INGOT_KERNEL_INLINE static Mask no_better(V a, V b) { return less_equal(b, a); }
};
// clang-format on

/// Folds two more packs into a total.
template <class Reducer, class V>
INGOT_KERNEL_INLINE V combine_pair(V total, V a, V b) {
  // One test for NaN serves both packs, and a NaN in the total survives as the second operand.
  if constexpr (same<V, Vec> && same<Reducer, Max>)
    return nan_where(either_is_nan(a, b), larger(larger(a, b), total));
  else if constexpr (same<V, Vec> && same<Reducer, Min>)
    return nan_where(either_is_nan(a, b), smaller(smaller(a, b), total));
  else
    return Reducer::combine(total, Reducer::combine(a, b));
}

/// Turns the sink of a mean into that of a sum.
template <class Length, class Sink>
INGOT_KERNEL_INLINE auto averaged(Length length, Sink sink) {
  return [=](auto sum, auto at)
             INGOT_INLINE_LAMBDA { sink(sum / static_cast<decltype(+sum[0])>(Index{length}), at); };
}

}  // namespace ingot::rt
