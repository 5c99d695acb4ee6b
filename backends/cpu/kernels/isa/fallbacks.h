// The operations that an instruction set may do in its own way, written for any processor. They are
// templates, so that a plain function of the same name in that set's file goes first.
#pragma once

#include "backends/cpu/kernels/packs.h"

#define INGOT_FALLBACK    \
  template <class = void> \
  INGOT_KERNEL_INLINE

namespace ingot::rt {

/// Rounds twice: where the hardware has no fused form, the exact one is a slow library call.
INGOT_FALLBACK Vec fma(Vec a, Vec b, Vec c) { return a * b + c; }

/// `sum += a * b`, in the register that holds the sum.
INGOT_FALLBACK void accumulate(Vec& sum, Vec a, Vec b) { sum = fma(a, b, sum); }
INGOT_FALLBACK void accumulate(Vec& sum, float a, Vec b) { accumulate(sum, splat(a), b); }

INGOT_FALLBACK Vec sqrt(Vec x) {
  return generate<Vec>([&](int i) { return __builtin_sqrtf(x[i]); });
}
INGOT_FALLBACK Vec floor(Vec x) {
  return generate<Vec>([&](int i) { return __builtin_floorf(x[i]); });
}
INGOT_FALLBACK Vec ceil(Vec x) {
  return generate<Vec>([&](int i) { return __builtin_ceilf(x[i]); });
}
INGOT_FALLBACK Vec round(Vec x) {
  return generate<Vec>([&](int i) { return __builtin_rintf(x[i]); });
}

/// To the type of the second argument, which must hold the result.
template <class Whole>
INGOT_KERNEL_INLINE Whole truncated(Vec x, Whole /*type*/) {
  return __builtin_convertvector(x, Whole);
}

/// A NaN in `b` shows. One in `a` may not.
INGOT_FALLBACK Vec larger(Vec a, Vec b) { return a > b ? a : b; }
INGOT_FALLBACK Vec smaller(Vec a, Vec b) { return a < b ? a : b; }
INGOT_FALLBACK Mask either_is_nan(Vec a, Vec b) { return {~((a <= b) | (a > b))}; }

INGOT_FALLBACK Vec where(Mask mask, Vec a, Vec b) { return mask.bits != 0 ? a : b; }

/// The first `count` lanes of `a`, and the rest of `b`.
template <int count>
INGOT_KERNEL_INLINE Vec splice(Vec a, Vec b) {
  return shuffle(a, b, [](int lane) { return lane < count ? lane : width + lane; });
}

/// NaN gives 0.
INGOT_FALLBACK Vec in_integer_range(Vec x, int least, int most) {
  const Vec number = where(either_is_nan(x, x), Vec{}, x);
  return smaller(larger(number, splat(static_cast<float>(least))), splat(static_cast<float>(most)));
}

template <class Byte>
INGOT_KERNEL_INLINE I32 load_bytes(const Byte* from) {
  return __builtin_convertvector(load_bits<typename Packed<Byte>::Type>(from), I32);
}
INGOT_FALLBACK U8 low_bytes(I32 x) { return __builtin_convertvector(x, U8); }
INGOT_FALLBACK U32 zero_extended(U16 x) { return __builtin_convertvector(x, U32); }

/// Bit `i` is lane `i`.
INGOT_FALLBACK uint64_t to_bits(Mask mask) {
  uint64_t bits = 0;
  for (int i = 0; i < width; ++i) bits |= mask.bits[i] & (1 << i);
  return bits;
}

/// The product moves the exponent's bias from 15 to 127, and normalises subnormals.
INGOT_FALLBACK Vec from_halves(U16 halves) {
  const U32 bits = __builtin_convertvector(halves, U32), magnitude = (bits & 0x7fff) << 13;
  const U32 wide = magnitude >= 0x0f800000 ? magnitude | 0x7f800000
                                           : bit_cast<U32>(bit_cast<Vec>(magnitude) * 0x1p112F);
  return bit_cast<Vec>(wide | (bits & 0x8000) << 16);
}

/// `to_half` of runtime/element.h, which explains it, without its branches.
INGOT_FALLBACK U16 to_halves(Vec x) {
  const U32 bits = bit_cast<U32>(x), magnitude = bits & 0x7fffffff;
  const Vec size = bit_cast<Vec>(magnitude);
  const U32 finite = size < 0x1p-14F
                         ? bit_cast<U32>(size + 0.5F) - 0x3f000000
                         : (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const U32 beyond = 0x7c00 | (bit_cast<U32>(magnitude > 0x7f800000) & 0x200);
  return __builtin_convertvector((size < 65520.0F ? finite : beyond) | (bits >> 16 & 0x8000), U16);
}

/// The other lanes are 0, and their memory is not touched.
INGOT_FALLBACK Vec load_first(const float* from, int count) {
  return generate<Vec>([&](int i) { return i < count ? from[i] : 0.0F; });
}

/// For a count below `width`.
INGOT_FALLBACK void store_first(float* to, Vec x, int count) {
  for (int i = 0; i < width; ++i) {
    if (i < count) to[i] = x[i];
  }
}

/// Four floats, in each group of four lanes.
INGOT_FALLBACK Vec load_repeated_quad(const float* from) {
  return generate<Vec>([&](int i) { return from[i % 4]; });
}

}  // namespace ingot::rt
