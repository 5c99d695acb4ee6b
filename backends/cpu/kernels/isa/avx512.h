// What AVX-512 does better than fallbacks.h. Ragged edges are masked loads and stores.
#pragma once

#include "backends/cpu/kernels/isa/x86_intrinsics.h"
#include "backends/cpu/kernels/packs.h"

namespace ingot::rt {

INGOT_KERNEL_INLINE Vec fma(Vec a, Vec b, Vec c) { return _mm512_fmadd_ps(a, b, c); }

#ifdef __AVX512F__  // The tests may emulate the intrinsics.
/// Left to choose, GCC moves a tile's sums between registers and spills.
INGOT_KERNEL_INLINE void accumulate(Vec& sum, Vec a, Vec b) {
  Vec x = sum;
  asm("vfmadd231ps %2, %1, %0" : "+v"(x) : "v"(a), "v"(b));
  sum = x;
}

// GCC converts these in several steps.
INGOT_KERNEL_INLINE I32 load_bytes(const uint8_t* from) {
  return bit_cast<I32>(_mm512_cvtepu8_epi32(load_bits<__m128i>(from)));
}
INGOT_KERNEL_INLINE I32 load_bytes(const int8_t* from) {
  return bit_cast<I32>(_mm512_cvtepi8_epi32(load_bits<__m128i>(from)));
}
INGOT_KERNEL_INLINE U8 low_bytes(I32 x) {
  return bit_cast<U8>(_mm512_cvtepi32_epi8(bit_cast<__m512i>(x)));
}
INGOT_KERNEL_INLINE U32 zero_extended(U16 x) {
  return bit_cast<U32>(_mm512_cvtepu16_epi32(bit_cast<__m256i>(x)));
}
#endif

INGOT_KERNEL_INLINE Vec sqrt(Vec x) { return _mm512_sqrt_ps(x); }
INGOT_KERNEL_INLINE Vec floor(Vec x) {
  return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}
INGOT_KERNEL_INLINE Vec ceil(Vec x) {
  return _mm512_roundscale_ps(x, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
}
INGOT_KERNEL_INLINE Vec round(Vec x) {
  return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

INGOT_KERNEL_INLINE Vec larger(Vec a, Vec b) { return _mm512_max_ps(a, b); }
INGOT_KERNEL_INLINE Vec smaller(Vec a, Vec b) { return _mm512_min_ps(a, b); }
INGOT_KERNEL_INLINE Mask either_is_nan(Vec a, Vec b) {
  return {bit_cast<I32>(_mm512_movm_epi32(_mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q)))};
}

INGOT_KERNEL_INLINE __mmask16 first_lanes(int count) { return (1U << count) - 1; }

template <int count>
  requires(count < width)
INGOT_KERNEL_INLINE Vec splice(Vec a, Vec b) {
  return _mm512_mask_blend_ps(first_lanes(count), b, a);
}

INGOT_KERNEL_INLINE uint64_t to_bits(Mask mask) {
  return _mm512_movepi32_mask(bit_cast<__m512i>(mask.bits));
}

INGOT_KERNEL_INLINE Vec from_halves(U16 bits) { return _mm512_cvtph_ps(bit_cast<__m256i>(bits)); }
INGOT_KERNEL_INLINE U16 to_halves(Vec x) {
  return bit_cast<U16>(_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC));
}

INGOT_KERNEL_INLINE Vec load_first(const float* from, int count) {
  return _mm512_maskz_loadu_ps(first_lanes(count), from);
}
INGOT_KERNEL_INLINE void store_first(float* to, Vec x, int count) {
  _mm512_mask_storeu_ps(to, first_lanes(count), x);
}

INGOT_KERNEL_INLINE Vec load_repeated_quad(const float* from) {
  return _mm512_broadcast_f32x4(_mm_loadu_ps(from));
}

}  // namespace ingot::rt
