// The transcendental functions on floats. Each states an error bound, which
// tests/backends/math_test.cpp enforces; an ulp is 2^-23 of the value, and at least 1e-38. The
// coefficients are minimax fits over the stated intervals.
#pragma once

#include "backends/cpu/kernels/doubles.h"

namespace ingot::rt {

/// Coefficients from the highest power down.
template <class... Floats>
INGOT_KERNEL_INLINE Vec polynomial(Vec x, float highest, Floats... lower) {
  Vec sum = splat(highest);
  ((sum = fma(sum, x, splat(lower))), ...);
  return sum;
}

/// A NaN stays one.
INGOT_KERNEL_INLINE Vec clamped(Vec x, float low, float high) {
  return smaller(splat(high), larger(splat(low), x));
}

/// For n from -126 to 127.
INGOT_KERNEL_INLINE Vec power_of_two(I32 n) { return bit_cast<Vec>((n + 127) << 23); }

/// Adding this rounds a small float to an integer, which then stands in the low bits.
inline constexpr float rounding_shift = 0x1.8p23F;
inline constexpr float ln2_high = 0.693359375F, ln2_low = -2.12194440e-4F;

/// e^x = 2^n * (1 + fraction)
struct ExpParts {
  I32 n;
  Vec fraction;
};

INGOT_KERNEL_INLINE ExpParts split_exp(Vec x) {
  const Vec shifted = fma(x, splat(1.44269504F), splat(rounding_shift));
  const Vec n = shifted - rounding_shift;
  const Vec r = fma(n, splat(-ln2_low), fma(n, splat(-ln2_high), x));  // |r| <= ln(2) / 2
  const Vec tail = polynomial(r, 0.0013947062F, 0.00836659223F, 0.0416662768F, 0.166665435F, 0.5F);
  return {bit_cast<I32>(shifted) - bit_cast<int32_t>(rounding_shift), fma(tail, r * r, r)};
}

/// 2^x for x from -0.5 to 0.5.
INGOT_KERNEL_INLINE Vec exp2_of_fraction(Vec x) {
  return polynomial(x, 0.00132764713F, 0.00967554096F, 0.0555071309F, 0.240221202F, 0.693146944F,
                    1.00000012F);
}

/// Within 2 ulp.
INGOT_KERNEL_INLINE Vec exp(Vec x) {
  const auto [n, fraction] = split_exp(clamped(x, -104, 89));
  // Two factors reach both the subnormals and infinity.
  return (fraction + 1) * power_of_two(n >> 1) * power_of_two(n - (n >> 1));
}

/// e^x for x up to 0: within 3 ulp plus 8e-8 * |x| of the value, and 0 below -88.
INGOT_KERNEL_INLINE Vec exp_of_nonpositive(Vec x) {
  constexpr float log2e = 1.44269504F, biased_shift = rounding_shift + 127;
  x = larger(splat(-88.0F), x);  // There the exponent's bits are 0, and so is the scale.
  const Vec shifted = fma(x, splat(log2e), splat(biased_shift));
  return exp2_of_fraction(fma(x, splat(log2e), biased_shift - shifted)) *
         bit_cast<Vec>(bit_cast<I32>(shifted) << 23);
}

/// Within 3 ulp.
INGOT_KERNEL_INLINE Vec expm1(Vec x) {
  const auto [n, fraction] = split_exp(clamped(x, -20, 89));
  const Vec half_scale = power_of_two(n - 1);  // 2^128 itself would overflow.
  const Vec half = fma(half_scale, fraction, half_scale - 0.5F);
  return copy_sign(half + half, x);  // Or -0 would give 0.
}

/// Within 4 ulp.
INGOT_KERNEL_INLINE Vec tanh(Vec x) {
  const auto [n, fraction] = split_exp(larger(splat(-20.0F), abs(x) * -2));
  const Vec scale = power_of_two(n), t = fma(scale, fraction, scale - 1);  // e^(-2|x|) - 1
  return copy_sign(t / (t + 2), x);
}

/// Within 4 ulp.
INGOT_KERNEL_INLINE Vec sigmoid(Vec x) {
  // At n = 128 the scale is infinite, and the result 0.
  const auto [n, fraction] = split_exp(clamped(-x, -30, 89));
  return 1 / fma(fraction + 1, power_of_two(n), splat(1.0F));
}

/// 2^x for x from -125 to 127.
INGOT_KERNEL_INLINE Vec exp2_in_range(Vec x) {
  const Vec shifted = x + rounding_shift;
  const Vec rest = exp2_of_fraction(x - (shifted - rounding_shift));
  return bit_cast<Vec>(bit_cast<I32>(rest) + (bit_cast<I32>(shifted) << 23));
}

/// Within 3 ulp.
INGOT_KERNEL_INLINE Vec erf(Vec x) {
  const Vec size = abs(x);
  const Vec near_zero = x * polynomial(x * x, -0.000676109688F, 0.00511598168F, -0.0268354341F,
                                       0.112833932F, -0.3761262F, 1.12837911F);
  // log2(erfc) on [0.75, 4]; beyond that erf rounds to 1.
  const Vec log_erfc =
      polynomial(smaller(splat(4.0F), size), 0.000260895147F, -0.00423564203F, 0.0316531807F,
                 -0.149444059F, -0.919482648F, -1.6269275F, -0.000241061149F);
  return where(less(splat(0.75F), size), copy_sign(1 - exp2_in_range(log_erfc), x), near_zero);
}

/// Within 2 ulp plus 4e-7 * min(|x|, 1).
INGOT_KERNEL_INLINE Vec gelu(Vec x) {
  // log2 of the normal distribution's tail on [0, 6]; beyond that it counts as 0.
  const Vec size = abs(x);
  const Vec log_tail =
      polynomial(size, 1.13592273e-06F, 1.69839277e-05F, -0.000680306228F, 0.00784109533F,
                 -0.0530804843F, -0.458999127F, -1.15113306F, -0.999999404F);
  const Vec tail = zero_unless(less(size, splat(6.0F)), exp2_in_range(log_tail));
  return x * where(less(x, Vec{}), tail, 1 - tail);
}

INGOT_KERNEL_INLINE Vec gelu_for_16_bits(Vec x) { return gelu(x); }

/// Within 3 ulp.
INGOT_KERNEL_INLINE Vec log(Vec x) {
  const Mask is_subnormal = less(x, splat(0x1p-126F));
  const I32 bits = bit_cast<I32>(where(is_subnormal, x * 0x1p24F, x));
  // x = 2^e * m with m from sqrt(1/2) to sqrt(2), and log(m) = 2 * atanh((m - 1) / (m + 1)).
  const I32 exponent = (bits - bit_cast<int32_t>(0.707106781F)) >> 23;
  const Vec m = bit_cast<Vec>(bits - (exponent << 23));
  const Vec e = __builtin_convertvector(exponent - (is_subnormal.bits & 24), Vec);
  const Vec s = (m - 1) / (m + 1);
  const Vec log_m = s * polynomial(s * s, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F);
  const Vec finite = fma(e, splat(ln2_high), fma(e, splat(ln2_low), log_m));
  const Vec result =
      where(equal(x, Vec{}), splat(-infinity), where(less(x, splat(infinity)), finite, x));
  return nan_where(less(x, Vec{}), result);
}

/// Within 4 ulp.
INGOT_KERNEL_INLINE Vec log1p(Vec x) {
  // The quotient undoes the rounding of 1 + x.
  const Vec sum = x + 1;
  return where(logical_or(equal(sum, splat(1.0F)), equal(x, splat(infinity))), x,
               log(sum) * (x / (sum - 1)));
}

/// x - n * pi, accurate even where nearly all cancels, for multiples of 1/2 up to 2^19.
INGOT_KERNEL_INLINE Vec minus_half_turns(Vec x, Vec n) {
#ifdef INGOT_ISA_portable  // Its `fma` rounds the product.
  return each_lane(x, n, [](double a, double b) {
    return static_cast<float>(a - b * 0x1.921fb544p+1 - b * 0x1.0b4611a626331p-33);
  });
#else
  x = fma(n, splat(0x1.777a5cp-24F), fma(n, splat(-0x1.921fb6p+1F), x));
  return fma(n, splat(0x1.ee59dap-49F), x);
#endif
}

/// `near` where x is small enough for `minus_half_turns`, and the C library's answer elsewhere.
[[gnu::cold, gnu::noinline]] inline Vec with_far_angles(Vec x, Vec near, float (*function)(float)) {
  return each_lane(
      x, near, [&](float a, float b) { return __builtin_fabsf(a) > 0x1p20F ? function(a) : b; });
}

template <bool is_cosine>
INGOT_KERNEL_INLINE Vec sine_wave(Vec x) {
  // The cosine is the sine a quarter turn on.
  constexpr float per_pi = 0.318309886F;
  const Vec size = abs(x);
  const Vec shifted = is_cosine ? fma(size, splat(per_pi), splat(0.5F)) + rounding_shift
                                : fma(size, splat(per_pi), splat(rounding_shift));
  const Vec n = shifted - rounding_shift;
  const Vec r = minus_half_turns(size, is_cosine ? n - 0.5F : n), square = r * r;  // |r| < 1.66
  const Vec tail =
      polynomial(square, 2.58832165e-06F, -0.000198016889F, 0.00833295938F, -0.166666552F);
  const I32 sign =
      (bit_cast<I32>(shifted) << 31) ^ (bit_cast<I32>(x) & (is_cosine ? 0 : INT32_MIN));
  const Vec near = bit_cast<Vec>(bit_cast<I32>(fma(tail * square, r, r)) ^ sign);
  if (__builtin_expect(to_bits(less(splat(0x1p20F), size)) == 0, 1)) return near;
  return with_far_angles(x, near,
                         [](float a) { return is_cosine ? __builtin_cosf(a) : __builtin_sinf(a); });
}

/// Both within 2 ulp, for all arguments.
INGOT_KERNEL_INLINE Vec sin(Vec x) { return sine_wave<false>(x); }
INGOT_KERNEL_INLINE Vec cos(Vec x) { return sine_wave<true>(x); }

// The C library's, lane by lane.
inline Vec atan(Vec x) {
  return each_lane(x, x, [](float a, float) { return __builtin_atanf(a); });
}

inline Vec pow(Vec x, Vec y) {
  return each_lane(x, y, [](float a, float b) { return __builtin_powf(a, b); });
}
inline Vec fmod(Vec x, Vec y) {
  return each_lane(x, y, [](float a, float b) { return __builtin_fmodf(a, b); });
}
inline Vec mod(Vec x, Vec y) {
  const Vec rest = fmod(x, y);
  const Mask signs_differ = logical_xor(less(rest, Vec{}), less(y, Vec{}));
  const Mask wraps = logical_and(signs_differ, logical_not(equal(rest, Vec{})));
  return copy_sign(where(wraps, rest + y, rest), y);
}

}  // namespace ingot::rt
