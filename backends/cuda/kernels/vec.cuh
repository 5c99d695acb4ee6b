// The elements that one thread holds, and how they move and change type.
#pragma once

#include "backends/cuda/kernels/hardware.cuh"
#include "runtime/integer_math.h"

namespace ingot::rt {

template <class T>
inline constexpr bool is_real = is_same<T, float> || is_same<T, double>;

template <class T, int n>
struct Vec {
  T lanes[n];

  INGOT_DEVICE T& operator[](int i) { return lanes[i]; }
  INGOT_DEVICE const T& operator[](int i) const { return lanes[i]; }
};

/// The vector of `lane(0)`, `lane(1)` and so on.
template <int n, class Lane>
INGOT_DEVICE auto generate(Lane lane) {
  Vec<decltype(lane(0)), n> result;
#pragma unroll
  for (int i = 0; i < n; ++i) result[i] = lane(i);
  return result;
}

/// The widest built-in type into which `bytes` divide.
template <int bytes>
INGOT_DEVICE auto widest_word() {
  if constexpr (bytes % 16 == 0) {
    return uint4{};
  } else if constexpr (bytes % 8 == 0) {
    return uint2{};
  } else if constexpr (bytes % 4 == 0) {
    return uint32_t{};
  } else if constexpr (bytes % 2 == 0) {
    return uint16_t{};
  } else {
    return uint8_t{};
  }
}

/// `from` must be aligned to the widest word of the vector.
template <int n, class T>
INGOT_DEVICE Vec<T, n> load_vector(const T* from) {
  using Word = decltype(widest_word<n * sizeof(T)>());
  return bit_cast<Vec<T, n>>(generate<n * sizeof(T) / sizeof(Word)>(
      [&](int i) { return reinterpret_cast<const Word*>(from)[i]; }));
}

template <int n, class T>
INGOT_DEVICE void store_vector(T* to, Vec<T, n> x) {
  using Word = decltype(widest_word<sizeof x>());
  constexpr int count = sizeof x / sizeof(Word);
  const auto words = bit_cast<Vec<Word, count>>(x);
#pragma unroll
  for (int i = 0; i < count; ++i) reinterpret_cast<Word*>(to)[i] = words[i];
}

/// The same for global memory. Left to itself, the compiler may cut such a store into words.
template <int n, class T>
INGOT_DEVICE void store_global(T* to, Vec<T, n> x) {
  const size_t address = __cvta_generic_to_global(to);
  if constexpr (sizeof x % 16 == 0) {
    const auto words = bit_cast<Vec<uint4, sizeof x / 16>>(x);
#pragma unroll
    for (int i = 0; i < sizeof x / 16; ++i) {
      asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address + i * 16),
                   "r"(words[i].x), "r"(words[i].y), "r"(words[i].z), "r"(words[i].w)
                   : "memory");
    }
  } else if constexpr (sizeof x == 8) {
    const auto words = bit_cast<uint2>(x);
    asm volatile("st.global.v2.b32 [%0], {%1, %2};" ::"l"(address), "r"(words.x), "r"(words.y)
                 : "memory");
  } else {
    store_vector(to, x);
  }
}

INGOT_DEVICE bool is_aligned(const void* pointer, size_t bytes) {
  return reinterpret_cast<uintptr_t>(pointer) % bytes == 0;
}

/// The kernels of products move two 8-bit floats as one element.
using Float8Pair = uint16_t;

/// A stored element in the type that it is computed in.
template <class T>
INGOT_DEVICE auto unpack(T x) {
  if constexpr (is_same<T, Half>) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
    return wide;
  } else if constexpr (is_same<T, BFloat16>) {
    return __uint_as_float(uint32_t{x.bits} << 16);
  } else if constexpr (is_same<T, Float8>) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(scaled_half(x).bits));
    return wide * float8_over_half;
  } else if constexpr (is_same<T, Bool>) {
    return x != Bool{};
  } else if constexpr (sizeof(T) < sizeof(int32_t) && !is_same<T, bool>) {
    return int32_t{x};
  } else {
    return x;
  }
}

INGOT_DEVICE Float8Pair pack_float8_pair(float first, float second) {
#if __CUDA_ARCH__ >= 890
  Float8Pair pair;
  asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(second), "f"(first));
  return pair;
#else
  return to_float8(first).bits | to_float8(second).bits << 8;
#endif
}

/// A computed value as a stored element, by the rules of graph/convert.h.
template <class T, class Computed>
INGOT_DEVICE T pack(Computed x) {
  T element;
  if constexpr (is_same<T, Half>) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(element.bits) : "f"(static_cast<float>(x)));
  } else if constexpr (is_same<T, BFloat16>) {
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(element.bits) : "f"(static_cast<float>(x)));
  } else if constexpr (is_same<T, Float8>) {
    element.bits = static_cast<uint8_t>(pack_float8_pair(static_cast<float>(x), 0));
  } else if constexpr (is_same<T, Bool>) {
    element = static_cast<Bool>(x != Computed{});
  } else if constexpr (is_same<Computed, float> && is_same<T, int64_t>) {
    element = isnan(x) ? 0 : __float2ll_rz(x);  // Both conversions saturate.
  } else if constexpr (is_same<Computed, float> && is_same<T, int32_t>) {
    element = __float2int_rz(x);
  } else if constexpr (is_real<Computed> && !is_real<T>) {
    element = saturate<T>(x);
  } else {
    element = static_cast<T>(x);
  }
  return element;
}

/// Two 16-bit floats, in one instruction.
template <class T>
INGOT_DEVICE uint32_t pack_pair(float first, float second) {
  uint32_t pair;
  if constexpr (is_same<T, Half>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  }
  return pair;
}

template <class T, class Computed, int n>
INGOT_DEVICE Vec<T, n> pack_all(Vec<Computed, n> x) {
  if constexpr ((is_same<T, Half> || is_same<T, BFloat16>) && is_same<Computed, float> &&
                n % 2 == 0) {
    return bit_cast<Vec<T, n>>(
        generate<n / 2>([&](int i) { return pack_pair<T>(x[2 * i], x[2 * i + 1]); }));
  } else if constexpr (is_same<T, Float8> && is_same<Computed, float> && n % 2 == 0) {
    return bit_cast<Vec<T, n>>(
        generate<n / 2>([&](int i) { return pack_float8_pair(x[2 * i], x[2 * i + 1]); }));
  } else {
    return generate<n>([&](int i) { return pack<T>(x[i]); });
  }
}

template <class T, class Computed, int n>
INGOT_DEVICE auto cast(Vec<Computed, n> x) {
  return generate<n>([&](int i) { return unpack(pack<T>(x[i])); });
}

}  // namespace ingot::rt
