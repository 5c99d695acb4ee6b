// What AVX2 with FMA and F16C does better than fallbacks.h.
#pragma once

#include "backends/cpu/kernels/isa/x86_intrinsics.h"
#include "backends/cpu/kernels/packs.h"

namespace ingot::rt {

INGOT_KERNEL_INLINE Vec fma(Vec a, Vec b, Vec c) { return _mm256_fmadd_ps(a, b, c); }

/// Left to choose, GCC moves a tile's sums between registers and spills.
INGOT_KERNEL_INLINE void accumulate(Vec& sum, Vec a, Vec b) {
  Vec x = sum;
  asm("vfmadd231ps %2, %1, %0" : "+x"(x) : "x"(a), "x"(b));
  sum = x;
}

INGOT_KERNEL_INLINE Vec sqrt(Vec x) { return _mm256_sqrt_ps(x); }
INGOT_KERNEL_INLINE Vec floor(Vec x) { return _mm256_floor_ps(x); }
INGOT_KERNEL_INLINE Vec ceil(Vec x) { return _mm256_ceil_ps(x); }
INGOT_KERNEL_INLINE Vec round(Vec x) {
  return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

INGOT_KERNEL_INLINE Vec larger(Vec a, Vec b) { return _mm256_max_ps(a, b); }
INGOT_KERNEL_INLINE Vec smaller(Vec a, Vec b) { return _mm256_min_ps(a, b); }
INGOT_KERNEL_INLINE Mask either_is_nan(Vec a, Vec b) {
  return {bit_cast<I32>(_mm256_cmp_ps(a, b, _CMP_UNORD_Q))};
}

/// With the intrinsic, GCC tests the mask's signs again in two more instructions.
INGOT_KERNEL_INLINE Vec where(Mask mask, Vec a, Vec b) {
  Vec chosen;
  asm("vblendvps %3, %2, %1, %0" : "=x"(chosen) : "x"(b), "x"(a), "x"(mask.bits));
  return chosen;
}

/// GCC would rebuild the shuffle from scalars.
template <int count>
  requires(count < width)
INGOT_KERNEL_INLINE Vec splice(Vec a, Vec b) {
  Vec spliced;
  asm("vblendps %3, %2, %1, %0" : "=x"(spliced) : "x"(b), "x"(a), "i"((1 << count) - 1));
  return spliced;
}

INGOT_KERNEL_INLINE uint64_t to_bits(Mask mask) {
  return static_cast<unsigned>(_mm256_movemask_ps(bit_cast<Vec>(mask.bits)));
}

/// AVX2 converts only to 32 bits, so x is split into high * 2^32 + low. Either may be 2^31, which
/// converts to -2^31: for `low` a carry mends that, and for `high` subtracting 1 makes the limit.
INGOT_KERNEL_INLINE I64 saturated(Vec x, int64_t /*type*/) {
  x = smaller(splat(0x1p63F),
              larger(splat(-0x1p63F), bit_cast<Vec>(bit_cast<I32>(x) & ~either_is_nan(x, x).bits)));
  const Vec high = round(x * 0x1p-32F), low = fma(high, splat(-0x1p32F), x);
  const I32 high_bits = bit_cast<I32>(_mm256_cvttps_epi32(high)) - (low == 0x1p31F),
            low_bits = bit_cast<I32>(_mm256_cvttps_epi32(low)) + (high == 0x1p31F);
  return (__builtin_convertvector(high_bits, I64) << 32) + __builtin_convertvector(low_bits, I64);
}

/// The instruction gives its second operand for a NaN.
INGOT_KERNEL_INLINE Vec in_integer_range(Vec x, int least, int most) {
  if (least != 0)
    x = bit_cast<Vec>(bit_cast<I32>(x) & (x == x));  // NOLINT(misc-redundant-expression)
  return smaller(larger(x, splat(static_cast<float>(least))), splat(static_cast<float>(most)));
}

// GCC converts these in halves, or lane by lane.
INGOT_KERNEL_INLINE I32 load_bytes(const uint8_t* from) {
  return bit_cast<I32>(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
}
INGOT_KERNEL_INLINE I32 load_bytes(const int8_t* from) {
  return bit_cast<I32>(_mm256_cvtepi8_epi32(_mm_loadu_si64(from)));
}
INGOT_KERNEL_INLINE U8 low_bytes(I32 x) {
  const __m256i quads = _mm256_shuffle_epi8(bit_cast<__m256i>(x), _mm256_set1_epi32(0x0c080400));
  const __m128i both =
      _mm_unpacklo_epi32(_mm256_castsi256_si128(quads), _mm256_extracti128_si256(quads, 1));
  return load_bits<U8>(&both);
}
INGOT_KERNEL_INLINE U32 zero_extended(U16 x) {
  return bit_cast<U32>(_mm256_cvtepu16_epi32(bit_cast<__m128i>(x)));
}

INGOT_KERNEL_INLINE Vec from_halves(U16 bits) { return _mm256_cvtph_ps(bit_cast<__m128i>(bits)); }
INGOT_KERNEL_INLINE U16 to_halves(Vec x) {
  return bit_cast<U16>(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

INGOT_KERNEL_INLINE Vec load_first(const float* from, int count) {
  return _mm256_maskload_ps(from, bit_cast<__m256i>(lane_numbers() < count));
}

/// Zen takes some forty operations for a masked store.
INGOT_KERNEL_INLINE void store_first(float* to, Vec x, int count) {
  __m128 rest = _mm256_castps256_ps128(x);
  if ((count & 4) != 0) {
    _mm_storeu_ps(to, rest);
    rest = _mm256_extractf128_ps(x, 1);
  }
  if ((count & 2) != 0) {
    __builtin_memcpy(to + (count & 4), &rest, 2 * sizeof(float));
    rest = _mm_movehl_ps(rest, rest);
  }
  if ((count & 1) != 0) to[count & 6] = rest[0];
}

INGOT_KERNEL_INLINE Vec load_repeated_quad(const float* from) {
  return _mm256_broadcast_ps(reinterpret_cast<const __m128*>(from));
}

}  // namespace ingot::rt
