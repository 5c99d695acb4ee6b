// Packs in memory, and the scalar functions that are exact, over the profile's instruction set.
// graph/scalar_function.cpp is their reference. Kernels are built with -fwrapv.
#pragma once

#if defined(INGOT_ISA_avx2)
#include "backends/cpu/kernels/isa/avx2.h"
#elif defined(INGOT_ISA_avx512)
#include "backends/cpu/kernels/isa/avx512.h"
#elif defined(INGOT_ISA_neon)
#include "backends/cpu/kernels/isa/neon.h"
#elif defined(INGOT_ISA_rvv)
#include "backends/cpu/kernels/isa/rvv.h"
#endif
#include "backends/cpu/kernels/isa/fallbacks.h"
#include "runtime/integer_math.h"

namespace ingot::rt {

/// Whether any `shuffle` of two packs is one cheap instruction.
#ifdef INGOT_ISA_avx512
inline constexpr bool shuffles_any_lanes = true;
#else
inline constexpr bool shuffles_any_lanes = false;
#endif

inline constexpr float infinity = __builtin_huge_valf();

template <NumberPack V, class Function>
INGOT_KERNEL_INLINE V each_lane(V a, V b, Function function) {
  for (int i = 0; i < width; ++i) a[i] = function(a[i], b[i]);
  return a;
}

// Booleans

/// A pack of 64-bit elements fills two registers, and GCC would compare it lane by lane.
template <class V, class Compare>
INGOT_KERNEL_INLINE Mask compare(V a, V b, Compare test) {
  if constexpr (sizeof(V) == sizeof(I32)) {
    return {test(a, b)};
  } else {
    using Element = decltype(a[0] + 0);
    struct Halves {
      typename Packed<Element, width / 2>::Type low, high;
    };
    const auto x = bit_cast<Halves>(a), y = bit_cast<Halves>(b);
    return {shuffle(bit_cast<I32>(test(x.low, y.low)), bit_cast<I32>(test(x.high, y.high)),
                    [](int i) { return 2 * i; })};
  }
}

INGOT_KERNEL_INLINE Mask logical_not(Mask x) { return {~x.bits}; }
INGOT_KERNEL_INLINE Mask logical_and(Mask a, Mask b) { return {a.bits & b.bits}; }
INGOT_KERNEL_INLINE Mask logical_or(Mask a, Mask b) { return {a.bits | b.bits}; }
INGOT_KERNEL_INLINE Mask logical_xor(Mask a, Mask b) { return {a.bits ^ b.bits}; }
INGOT_KERNEL_INLINE Mask equal(Mask a, Mask b) { return {a.bits == b.bits}; }
INGOT_KERNEL_INLINE Mask is_nan(Vec x) { return either_is_nan(x, x); }

template <IntegerPack V>
INGOT_KERNEL_INLINE V where(Mask mask, V a, V b) {
  if constexpr (same<V, I32>) {
    return bit_cast<I32>(where(mask, bit_cast<Vec>(a), bit_cast<Vec>(b)));
  } else {
    const V bits = __builtin_convertvector(mask.bits, V);
    return (bits & a) | (~bits & b);
  }
}
INGOT_KERNEL_INLINE F64 where(Mask mask, F64 a, F64 b) {
  return bit_cast<F64>(where(mask, bit_cast<I64>(a), bit_cast<I64>(b)));
}
INGOT_KERNEL_INLINE Mask where(Mask mask, Mask a, Mask b) { return {where(mask, a.bits, b.bits)}; }

// clang-format off
template <NumberPack V> INGOT_KERNEL_INLINE Mask equal(V a, V b) { return compare(a, b, [](auto x, auto y) INGOT_INLINE_LAMBDA { return x == y; }); }
template <NumberPack V> INGOT_KERNEL_INLINE Mask less(V a, V b) { return compare(a, b, [](auto x, auto y) INGOT_INLINE_LAMBDA { return x < y; }); }
template <NumberPack V> INGOT_KERNEL_INLINE Mask less_equal(V a, V b) { return compare(a, b, [](auto x, auto y) INGOT_INLINE_LAMBDA { return x <= y; }); }

// Arithmetic

template <NumberPack V> INGOT_KERNEL_INLINE V neg(V x) { return -x; }
template <NumberPack V> INGOT_KERNEL_INLINE V add(V a, V b) { return a + b; }
template <NumberPack V> INGOT_KERNEL_INLINE V sub(V a, V b) { return a - b; }
template <NumberPack V> INGOT_KERNEL_INLINE V mul(V a, V b) { return a * b; }
template <NumberPack V> INGOT_KERNEL_INLINE V sign(V x) { return where(less(V{}, x), V{} + 1, where(less(x, V{}), V{} - 1, x)); }

template <IntegerPack V> INGOT_KERNEL_INLINE V maximum(V a, V b) { return a > b ? a : b; }
template <IntegerPack V> INGOT_KERNEL_INLINE V minimum(V a, V b) { return a < b ? a : b; }
template <IntegerPack V> INGOT_KERNEL_INLINE V abs(V x) { return maximum(x, -x); }
template <IntegerPack V> INGOT_KERNEL_INLINE V relu(V x) { return maximum(x, V{}); }
template <IntegerPack V> INGOT_KERNEL_INLINE V bit_and(V a, V b) { return a & b; }
template <IntegerPack V> INGOT_KERNEL_INLINE V bit_or(V a, V b) { return a | b; }
template <IntegerPack V> INGOT_KERNEL_INLINE V bit_xor(V a, V b) { return a ^ b; }
template <IntegerPack V> INGOT_KERNEL_INLINE V shift_left(V a, V b) { constexpr int last = 8 * sizeof a[0] - 1; return (a << (b & last)) & ((b & last) == b); }
template <IntegerPack V> INGOT_KERNEL_INLINE V shift_right(V a, V b) { constexpr int last = 8 * sizeof a[0] - 1; return a >> ((b | ((b & last) != b)) & last); }
template <IntegerPack V> V div(V a, V b) { return each_lane(a, b, [](auto x, auto y) { return integer_div(x, y); }); }
template <IntegerPack V> V mod(V a, V b) { return each_lane(a, b, [](auto x, auto y) { return integer_mod(x, y); }); }
template <IntegerPack V> V fmod(V a, V b) { return each_lane(a, b, [](auto x, auto y) { return integer_fmod(x, y); }); }
template <IntegerPack V> V pow(V a, V b) { return each_lane(a, b, [](auto x, auto y) { return integer_pow(x, y); }); }
// clang-format on

/// All bits set is a NaN.
INGOT_KERNEL_INLINE Vec nan_where(Mask mask, Vec x) {
  return bit_cast<Vec>(bit_cast<I32>(x) | mask.bits);
}
INGOT_KERNEL_INLINE Vec zero_unless(Mask mask, Vec x) {
  return bit_cast<Vec>(bit_cast<I32>(x) & mask.bits);
}

INGOT_KERNEL_INLINE Vec div(Vec a, Vec b) { return a / b; }
/// Whether the compiler can tell that no lane is NaN, as for the limits of a clamp.
INGOT_KERNEL_INLINE bool is_known_number(Vec x) {
  return with_indices<width>([&]<int... is>() INGOT_INLINE_LAMBDA {
    return ((__builtin_constant_p(x[is]) && !__builtin_isnan(x[is])) && ...);
  });
}
INGOT_KERNEL_INLINE Vec maximum(Vec a, Vec b) {
  if (is_known_number(b)) return larger(b, a);
  return nan_where(either_is_nan(a, b), larger(a, b));
}
INGOT_KERNEL_INLINE Vec minimum(Vec a, Vec b) {
  if (is_known_number(b)) return smaller(b, a);
  return nan_where(either_is_nan(a, b), smaller(a, b));
}
INGOT_KERNEL_INLINE Vec relu(Vec x) { return larger(Vec{}, x); }
INGOT_KERNEL_INLINE Vec abs(Vec x) { return bit_cast<Vec>(bit_cast<I32>(x) & INT32_MAX); }
INGOT_KERNEL_INLINE Mask is_inf(Vec x) { return equal(abs(x), splat(infinity)); }
INGOT_KERNEL_INLINE Vec copy_sign(Vec size, Vec sign) {
  return bit_cast<Vec>(bit_cast<I32>(abs(size)) | (bit_cast<I32>(sign) & INT32_MIN));
}

// Elements in memory

INGOT_KERNEL_INLINE Vec from_float8(I32 bytes) {
  const I32 magnitude = bytes & 0x7f;
  const Vec normal = bit_cast<Vec>((magnitude << 20) + (120 << 23));
  const Vec size =
      where(Mask{magnitude < 8}, __builtin_convertvector(magnitude, Vec) * 0x1p-9F, normal);
  return nan_where(Mask{magnitude == 0x7f},
                   bit_cast<Vec>(bit_cast<I32>(size) | (bytes ^ magnitude) << 24));
}

using UnalignedVec [[gnu::aligned(alignof(float))]] = Vec;

template <class T>
INGOT_KERNEL_INLINE auto load(const T* from) {
  if constexpr (same<T, float>)  // GCC may take a memcpy through the stack.
    return Vec{*reinterpret_cast<const UnalignedVec*>(from)};
  else if constexpr (same<T, int32_t>)
    return load_bits<I32>(from);
  else if constexpr (same<T, int64_t>)
    return load_bits<I64>(from);
  else if constexpr (same<T, double>)
    return load_bits<F64>(from);
  else if constexpr (NarrowInteger<T> && sizeof(T) == 1)
    return load_bytes(from);
  else if constexpr (same<T, Float8>)
    return from_float8(load_bytes(reinterpret_cast<const uint8_t*>(from)));
  else if constexpr (NarrowInteger<T>)
    return __builtin_convertvector(load_bits<typename Packed<T>::Type>(from), I32);
  else if constexpr (same<T, Half>)
    return from_halves(load_bits<U16>(from));
  else if constexpr (same<T, BFloat16>)
    return bit_cast<Vec>(zero_extended(load_bits<U16>(from)) << 16);
  else
    return Mask{load_bytes(reinterpret_cast<const uint8_t*>(from)) != 0};
}

/// The pack that elements of type T are computed in.
template <class T>
using PackOf = decltype(load(static_cast<const T*>(nullptr)));

/// The bits that a pack has in memory as elements of type T.
template <class T>
INGOT_KERNEL_INLINE auto stored_bits(PackOf<T> x) {
  if constexpr (same<T, Half>) {
    return to_halves(x);
  } else if constexpr (same<T, BFloat16>) {
    const auto bits = bit_cast<U32>(x);
    const Vec rounded = bit_cast<Vec>(bits + 0x7fff + (bits >> 16 & 1));
    return __builtin_convertvector(bit_cast<U32>(nan_where(is_nan(x), rounded)) >> 16, U16);
  } else if constexpr (same<T, Bool>) {
    return __builtin_convertvector(x.bits & 1, U8);
  } else if constexpr (same<T, Float8>) {
    return generate<U8>([&](int i) { return to_float8(x[i]).bits; });
  } else if constexpr (NarrowInteger<T> && sizeof(T) == 1) {
    return bit_cast<typename Packed<T>::Type>(low_bytes(x));
  } else if constexpr (NarrowInteger<T>) {
    return __builtin_convertvector(x, typename Packed<T>::Type);
  } else {
    return x;
  }
}

/// GCC takes a pack of two registers through the stack, in small pieces.
INGOT_KERNEL_INLINE void store_halves(int64_t* to, I64 x) {
  using Aligned = int64_t __attribute__((vector_size(4 * width)));
  using Register [[gnu::aligned(alignof(int64_t))]] = Aligned;
  with_indices<width / 2>([&]<int... is>() INGOT_INLINE_LAMBDA {
    *reinterpret_cast<Register*>(to) = Register{x[is]...};
    *reinterpret_cast<Register*>(to + width / 2) = Register{x[is + width / 2]...};
  });
}

template <class T>
INGOT_KERNEL_INLINE void store(T* to, PackOf<T> x) {
  const auto bits = stored_bits<T>(x);
  // Unlike a memcpy, a store as T's own vector leaves pointers and sizes in their registers.
  if constexpr (same<T, float>)
    *reinterpret_cast<UnalignedVec*>(to) = bits;
  else if constexpr (same<T, int64_t>)
    store_halves(to, bits);
  else
    __builtin_memcpy(static_cast<void*>(to), &bits, sizeof bits);
}

template <class T>
PackOf<T> load_first(const T* from, int count) {
  T elements[width] = {};
  for (int i = 0; i < count; ++i) elements[i] = from[i];
  return load(elements);
}

template <class T>
void store_first(T* to, PackOf<T> x, int count) {
  T elements[width];
  store(elements, x);
  for (int i = 0; i < count; ++i) to[i] = elements[i];
}

/// One element in every lane.
template <class T>
INGOT_KERNEL_INLINE PackOf<T> load_one(const T* from) {
  if constexpr (same<T, Half>)
    return from_halves(from->bits + U16{});
  else if constexpr (same<T, BFloat16> || same<T, Float8>)
    return splat(widen(*from));
  else if constexpr (same<T, Bool>)
    return splat(*from != Bool{});
  else if constexpr (NarrowInteger<T>)
    return splat(int32_t{*from});
  else
    return splat(*from);
}

// Casts; see graph/convert.h

/// Truncated to the type of the second argument, or to its nearer limit. NaN gives 0.
template <class To>
INGOT_KERNEL_INLINE PackOf<To> saturated(Vec x, To /*type*/) {
  constexpr auto most = static_cast<To>(same<To, int64_t> ? INT64_MAX : INT32_MAX);
  const Vec limit = splat(-static_cast<float>(~most));
  const PackOf<To> exact = truncated(zero_unless(less(abs(x), limit), x), PackOf<To>{});
  return where(less_equal(limit, x), splat(most),
               where(less_equal(x, -limit), splat(~most), exact));
}

template <class To>
PackOf<To> saturated(F64 x, To /*type*/) {
  PackOf<To> result{};
  for (int i = 0; i < width; ++i) result[i] = saturate<To>(x[i]);
  return result;
}

template <class To, class V>
INGOT_KERNEL_INLINE PackOf<To> cast(V x) {
  using Result = PackOf<To>;
  if constexpr (same<V, Mask>) {
    return cast<To>(x.bits & 1);
  } else if constexpr (same<To, Bool>) {
    return logical_not(equal(x, V{}));
  } else if constexpr (same<To, Half> || same<To, BFloat16> || same<To, Float8>) {
    const auto bits = stored_bits<To>(cast<float>(x));
    return load(reinterpret_cast<const To*>(&bits));
  } else if constexpr (NarrowInteger<To> && IntegerPack<V>) {
    return __builtin_convertvector(stored_bits<To>(cast<int32_t>(x)), I32);
  } else if constexpr (NarrowInteger<To> && same<V, Vec>) {
    return truncated(in_integer_range(x, least_of<To>, most_of<To>), I32{});
  } else if constexpr (NarrowInteger<To>) {
    return minimum(maximum(cast<int32_t>(x), splat(int32_t{least_of<To>})),
                   splat(int32_t{most_of<To>}));
  } else if constexpr (!IntegerPack<V> && IntegerPack<Result>) {
    return saturated(x, To{});
  } else {
    return __builtin_convertvector(x, Result);
  }
}

}  // namespace ingot::rt
