// The vector types, as GCC and Clang vector extensions. The profile sets the macros.
#pragma once

#include "runtime/element.h"

#define INGOT_KERNEL_INLINE [[gnu::always_inline]] inline

#ifndef INGOT_VECTOR_BITS
#define INGOT_VECTOR_BITS 128
#endif
#ifndef INGOT_SUMS_IN_FLIGHT
#define INGOT_SUMS_IN_FLIGHT 8
#endif

namespace ingot::rt {

/// The lanes of every pack, whatever its element.
inline constexpr int width = INGOT_VECTOR_BITS / 32;

using Vec = float __attribute__((vector_size(4 * width)));
using I32 = int32_t __attribute__((vector_size(4 * width)));
using U32 = uint32_t __attribute__((vector_size(4 * width)));
using I64 = int64_t __attribute__((vector_size(8 * width)));
using F64 = double __attribute__((vector_size(8 * width)));
using U16 = uint16_t __attribute__((vector_size(2 * width)));
using U8 = uint8_t __attribute__((vector_size(width)));

/// A pack of booleans: each lane is all ones or all zeros.
struct Mask {
  I32 bits;
};

// <type_traits> and <utility> would cost each compile more than these few lines do.
template <class A, class B>
inline constexpr bool same = false;
template <class A>
inline constexpr bool same<A, A> = true;

template <class V>
concept IntegerPack = same<V, I32> || same<V, I64>;
template <class V>
concept NumberPack = same<V, Vec> || same<V, F64> || IntegerPack<V>;
template <class T>
concept NarrowInteger =
    same<T, uint8_t> || same<T, int8_t> || same<T, uint16_t> || same<T, int16_t>;

template <class T, int lanes = width>
struct Packed {
  using Type [[gnu::vector_size(sizeof(T) * lanes)]] = T;
};

template <class To, class From>
INGOT_KERNEL_INLINE To bit_cast(From x) {
  return __builtin_bit_cast(To, x);
}

/// Calls `body.operator()<0, 1, ..., count - 1>()`.
template <int count, int... is, class Body>
INGOT_KERNEL_INLINE auto with_indices(Body body) {
  if constexpr (count == 0)
    return body.template operator()<is...>();
  else
    return with_indices<count - 1, count - 1, is...>(body);
}

/// The pack whose lane `i` is `lane(i)`.
template <class V, class Lane>
INGOT_KERNEL_INLINE V generate(Lane lane) {
  return with_indices<width>([&]<int... is>() INGOT_INLINE_LAMBDA { return V{lane(is)...}; });
}

/// Lane `i` of the result is lane `pick(i)` of `a` followed by `b`; `pick` must be constexpr.
template <class V, class Pick>
INGOT_KERNEL_INLINE V shuffle(V a, V b, Pick /*pick*/) {
  return with_indices<width>([&]<int... is>() INGOT_INLINE_LAMBDA {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Pick{}(is)...);
#else
    return __builtin_shuffle(a, b, decltype(a < b){Pick{}(is)...});
#endif
  });
}

// Subtracting zeros keeps the sign of -0, and compiles to a plain broadcast.
INGOT_KERNEL_INLINE Vec splat(float x) { return x - Vec{}; }
INGOT_KERNEL_INLINE F64 splat(double x) { return x - F64{}; }
INGOT_KERNEL_INLINE I32 splat(int32_t x) { return x - I32{}; }
INGOT_KERNEL_INLINE I64 splat(int64_t x) { return x - I64{}; }
INGOT_KERNEL_INLINE Mask splat(bool x) { return {splat(x ? -1 : 0)}; }

INGOT_KERNEL_INLINE I32 lane_numbers() {
  return generate<I32>([](int i) INGOT_INLINE_LAMBDA { return i; });
}

template <class V>
INGOT_KERNEL_INLINE V load_bits(const void* from) {
  V x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}

}  // namespace ingot::rt
