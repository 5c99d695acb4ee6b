// What each kind of reduction keeps of the elements that it has seen.
//
// A fold has a State, `empty()`, `of(vector, position)`, `merge(a, b)`, `append(a, b)` for a `b`
// whose elements all come after those of `a`, and `result(state, length)`.
#pragma once

#include "backends/cuda/kernels/functions.cuh"

namespace ingot::rt {

template <class T, bool is_highest>
INGOT_DEVICE T extreme() {
  if constexpr (is_real<T>) {
    return is_highest ? infinity : -infinity;
  } else if constexpr (is_same<T, int64_t>) {
    return is_highest ? INT64_MAX : INT64_MIN;
  } else {
    return is_highest ? INT32_MAX : INT32_MIN;
  }
}

/// The folds whose state is one value. `Fold` gives `empty` and `merge`.
template <class T, class Fold>
struct ValueFold {
  using State = T;

  template <int n>
  static INGOT_DEVICE T of(Vec<T, n> x, Index position) {
    if constexpr (n == 1) {
      return x[0];
    } else {
      return of(generate<n / 2>([&](int i) { return Fold::merge(x[i], x[i + n / 2]); }), position);
    }
  }
  static INGOT_DEVICE T append(T a, T b) { return Fold::merge(a, b); }
  static INGOT_DEVICE T result(T state, Index /*length*/) { return state; }
};

template <class T>
struct Sum : ValueFold<T, Sum<T>> {
  static INGOT_DEVICE T empty() { return 0; }
  static INGOT_DEVICE T merge(T a, T b) { return scalar::add(a, b); }
};

template <class T>
struct Mean : Sum<T> {
  static INGOT_DEVICE T result(T sum, Index length) { return sum / static_cast<T>(length); }
};

template <class T>
struct Prod : ValueFold<T, Prod<T>> {
  static INGOT_DEVICE T empty() { return 1; }
  static INGOT_DEVICE T merge(T a, T b) { return scalar::mul(a, b); }
};

template <class T>
struct Max : ValueFold<T, Max<T>> {
  static INGOT_DEVICE T empty() { return extreme<T, false>(); }
  static INGOT_DEVICE T merge(T a, T b) { return scalar::maximum(a, b); }
};

template <class T>
struct Min : ValueFold<T, Min<T>> {
  static INGOT_DEVICE T empty() { return extreme<T, true>(); }
  static INGOT_DEVICE T merge(T a, T b) { return scalar::minimum(a, b); }
};

template <class T, class Position, bool seeks_max, bool last_wins>
struct ArgFold {
  struct State {
    T value;
    Position position;
  };

  /// A NaN beats all but another NaN.
  static INGOT_DEVICE bool beats(T a, T b) { return !(seeks_max ? a <= b : a >= b) & (b == b); }
  static INGOT_DEVICE bool later_wins(T earlier, T later) {
    return last_wins ? !beats(earlier, later) : beats(later, earlier);
  }

  /// It can only win if all elements are the worst value, and then position 0 is right.
  static INGOT_DEVICE State empty() { return {extreme<T, !seeks_max>(), 0}; }

  template <int n>
  static INGOT_DEVICE State of(Vec<T, n> x, Index position) {
    T best = x[0];
    int lane = 0;
#pragma unroll
    for (int i = 1; i < n; ++i) {
      const bool wins = later_wins(best, x[i]);
      best = wins ? x[i] : best;
      lane = wins ? i : lane;
    }
    return {best, static_cast<Position>(position + lane)};
  }

  static INGOT_DEVICE State append(State a, State b) {
    return later_wins(a.value, b.value) ? b : a;
  }
  static INGOT_DEVICE State merge(State a, State b) {
    return a.position <= b.position ? append(a, b) : append(b, a);
  }
  static INGOT_DEVICE int64_t result(State state, Index /*length*/) { return state.position; }
};

template <class T, class Position, bool last_wins>
using ArgMax = ArgFold<T, Position, true, last_wins>;
template <class T, class Position, bool last_wins>
using ArgMin = ArgFold<T, Position, false, last_wins>;

}  // namespace ingot::rt
