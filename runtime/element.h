// The element types of tensors in memory, and their scalar conversions.
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define INGOT_INLINE __host__ __device__ __forceinline__ constexpr
#define INGOT_INLINE_LAMBDA
#else
#define INGOT_INLINE [[gnu::always_inline]] constexpr
#define INGOT_INLINE_LAMBDA __attribute__((always_inline))
#endif

namespace ingot {

using Index = int64_t;

struct Half {
  uint16_t bits;
};

struct BFloat16 {
  uint16_t bits;
};

/// Four bits of exponent and three of mantissa, up to 448. It has a NaN, and no infinity.
struct Float8 {
  uint8_t bits;
};

/// One byte. Unlike `bool` it may hold any value; all but 0 are true.
enum class Bool : uint8_t {};

inline float widen(BFloat16 x) { return __builtin_bit_cast(float, uint32_t{x.bits} << 16); }

/// No f32 on the way is subnormal, so this is right also where those count as zeros.
inline float widen(Half x) {
  const uint32_t magnitude = x.bits & 0x7fffU;
  // The exponent's bias moves from 15 to 127, and twice as far for infinity and NaN.
  const uint32_t wide = magnitude < 0x400U
                            ? __builtin_bit_cast(uint32_t, static_cast<float>(magnitude) * 0x1p-24F)
                            : (magnitude << 13) + ((magnitude < 0x7c00U ? 112U : 224U) << 23);
  return __builtin_bit_cast(float, wide | (x.bits & 0x8000U) << 16);
}

/// Rounds to nearest, ties to even.
inline BFloat16 to_bfloat16(float x) {
  const auto bits = __builtin_bit_cast(uint32_t, x);
  if (__builtin_isnan(x)) return {static_cast<uint16_t>(bits >> 16 | 0x40U)};
  return {static_cast<uint16_t>((bits + 0x7fffU + (bits >> 16 & 1U)) >> 16)};
}

/// Rounds to nearest, ties to even.
inline Half to_half(float x) {
  const auto bits = __builtin_bit_cast(uint32_t, x);
  const float size = __builtin_fabsf(x);
  const uint32_t magnitude = bits & 0x7fffffffU;
  uint32_t narrow = 0;
  if (__builtin_isnan(x)) {
    narrow = 0x7e00U;
  } else if (size >= 65520.0F) {
    narrow = 0x7c00U;
  } else if (size < 0x1p-14F) {
    // At 0.5 the spacing of floats is that of subnormal halves, so the sum does the rounding.
    narrow = __builtin_bit_cast(uint32_t, size + 0.5F) - 0x3f000000U;
  } else {
    narrow = (magnitude - (112U << 23) + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
  }
  return {static_cast<uint16_t>(narrow | (bits >> 16 & 0x8000U))};
}

inline constexpr float largest_float8 = 448;

inline constexpr float float8_over_half = 0x1p8F;

/// The same number, over that factor.
INGOT_INLINE Half scaled_half(Float8 x) {
  const unsigned magnitude = x.bits & 0x7fU;
  return {static_cast<uint16_t>((x.bits & 0x80U) << 8 |
                                (magnitude == 0x7fU ? 0x7e00U : magnitude << 7))};
}

inline float widen(Float8 x) { return widen(scaled_half(x)) * float8_over_half; }

/// Rounds to nearest, ties to even, and saturates.
INGOT_INLINE Float8 to_float8(float x) {
  const auto bits = __builtin_bit_cast(uint32_t, x);
  const float size = x < 0 ? -x : x;
  const uint32_t magnitude = bits & 0x7fffffffU;
  uint32_t narrow = 0;
  if (magnitude > 0x7f800000U) {
    narrow = 0x7fU;
  } else if (size >= largest_float8) {
    narrow = 0x7eU;
  } else if (size < 0x1p-6F) {
    narrow = __builtin_bit_cast(uint32_t, size + 0x1p14F) - 0x46800000U;
  } else {
    narrow = (magnitude - (120U << 23) + 0x7ffffU + (magnitude >> 20 & 1U)) >> 20;
  }
  return {static_cast<uint8_t>(narrow | (bits >> 24 & 0x80U))};
}

}  // namespace ingot
