// Integer arithmetic that is defined for all operands, for the reference and for every device.
// Overflow wraps, and a division by zero gives 0.
#pragma once

#include "runtime/element.h"

namespace ingot {

template <class T>
INGOT_INLINE T wrapping_add(T a, T b) {
  return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

template <class T>
INGOT_INLINE T wrapping_sub(T a, T b) {
  return static_cast<T>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

template <class T>
INGOT_INLINE T wrapping_mul(T a, T b) {
  return static_cast<T>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

/// Rounds toward zero.
template <class T>
INGOT_INLINE T integer_div(T a, T b) {
  return b == 0 || b == -1 ? wrapping_mul(a, b) : a / b;
}

/// The remainder with the sign of `a`.
template <class T>
INGOT_INLINE T integer_fmod(T a, T b) {
  return b == 0 || b == -1 ? 0 : a % b;
}

/// The remainder with the sign of `b`.
template <class T>
INGOT_INLINE T integer_mod(T a, T b) {
  const T rest = integer_fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
INGOT_INLINE T integer_pow(T base, T exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  T power = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power = wrapping_mul(power, base);
    base = wrapping_mul(base, base);
  }
  return power;
}

template <class T>
inline constexpr T most_of =
    static_cast<T>(~uint64_t{0} >> (64 - 8 * sizeof(T) + (static_cast<T>(-1) < 0 ? 1 : 0)));
template <class T>
inline constexpr T least_of = static_cast<T>(~most_of<T>);

/// A float truncated to an integer, or to the type's nearer limit. NaN gives 0.
template <class To, class From>
INGOT_INLINE To saturate(From x) {
  if (x >= static_cast<From>(most_of<To>)) return most_of<To>;
  if (x > static_cast<From>(least_of<To>)) return static_cast<To>(x);
  return x < 0 ? least_of<To> : 0;
}

// A distance that is negative, or as large as the type, shifts all bits out.
template <class T>
INGOT_INLINE T shifted_left(T a, T distance) {
  return static_cast<uint64_t>(distance) < 64 ? static_cast<T>(static_cast<uint64_t>(a) << distance)
                                              : 0;
}

/// The sign comes in.
template <class T>
INGOT_INLINE T shifted_right(T a, T distance) {
  return static_cast<T>(int64_t{a} >> (static_cast<uint64_t>(distance) < 64 ? distance : 63));
}

}  // namespace ingot
