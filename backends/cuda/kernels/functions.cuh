// The functions of graph/scalar_function.h.
#pragma once

#include "backends/cuda/kernels/vec.cuh"

namespace ingot::rt {
namespace scalar {

// Each template serves the integers, or all types, and an overload beside it serves floats.
// clang-format off
template <class T> INGOT_DEVICE T add(T a, T b) { return wrapping_add(a, b); }
template <class T> INGOT_DEVICE T sub(T a, T b) { return wrapping_sub(a, b); }
template <class T> INGOT_DEVICE T mul(T a, T b) { return wrapping_mul(a, b); }
template <class T> INGOT_DEVICE T div(T a, T b) { return integer_div(a, b); }
template <class T> INGOT_DEVICE T mod(T a, T b) { return integer_mod(a, b); }
template <class T> INGOT_DEVICE T fmod(T a, T b) { return integer_fmod(a, b); }
template <class T> INGOT_DEVICE T pow(T a, T b) { return integer_pow(a, b); }
template <class T> INGOT_DEVICE T maximum(T a, T b) { return a > b ? a : b; }
template <class T> INGOT_DEVICE T minimum(T a, T b) { return a < b ? a : b; }
template <class T> INGOT_DEVICE T neg(T x) { return wrapping_sub(T{0}, x); }
template <class T> INGOT_DEVICE T abs(T x) { return x < 0 ? neg(x) : x; }
// clang-format on

INGOT_DEVICE float add(float a, float b) { return a + b; }
INGOT_DEVICE float sub(float a, float b) { return a - b; }
INGOT_DEVICE float mul(float a, float b) { return a * b; }
INGOT_DEVICE float div(float a, float b) { return a / b; }
INGOT_DEVICE float fmod(float a, float b) { return fmodf(a, b); }
INGOT_DEVICE float pow(float a, float b) { return powf(a, b); }
INGOT_DEVICE float neg(float x) { return -x; }
INGOT_DEVICE float abs(float x) { return fabsf(x); }

INGOT_DEVICE float mod(float a, float b) {
  const float rest = fmodf(a, b);
  return copysignf(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest, b);
}

INGOT_DEVICE double add(double a, double b) { return a + b; }
INGOT_DEVICE double sub(double a, double b) { return a - b; }
INGOT_DEVICE double mul(double a, double b) { return a * b; }
INGOT_DEVICE double div(double a, double b) { return a / b; }
INGOT_DEVICE double fmod(double a, double b) { return ::fmod(a, b); }
INGOT_DEVICE double pow(double a, double b) { return ::pow(a, b); }
INGOT_DEVICE double neg(double x) { return -x; }
INGOT_DEVICE double abs(double x) { return fabs(x); }
INGOT_DEVICE double maximum(double a, double b) { return a != a || a > b ? a : b; }
INGOT_DEVICE double minimum(double a, double b) { return a != a || a < b ? a : b; }
INGOT_DEVICE double sigmoid(double x) { return 1 / (1 + ::exp(-x)); }
INGOT_DEVICE double gelu(double x) { return x * normcdf(x); }
INGOT_DEVICE double gelu_for_16_bits(double x) { return gelu(x); }

INGOT_DEVICE double mod(double a, double b) {
  const double rest = ::fmod(a, b);
  return copysign(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest, b);
}

INGOT_DEVICE float sigmoid(float x) { return fast_reciprocal(1 + fast_exp2(x * -log2_e)); }

// Unlike fmaxf and fminf, these pass a NaN on.
INGOT_DEVICE float maximum(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

INGOT_DEVICE float minimum(float a, float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

/// In a third of the instructions of `erfcf`. The polynomial is the CPU's: a
/// fit to the binary logarithm of the normal distribution's tail, which counts as 0 beyond 6.
INGOT_DEVICE float gelu(float x) {
  constexpr float coefficients[] = {1.69839277e-05F, -0.000680306228F, 0.00784109533F,
                                    -0.0530804843F,  -0.458999127F,    -1.15113306F,
                                    -0.999999404F};
  float exponent = 1.13592273e-06F;
#pragma unroll
  for (const float coefficient : coefficients) exponent = fmaf(exponent, fabsf(x), coefficient);
  const float tail = fabsf(x) < 6 ? fast_exp2(exponent) : 0;
  return x * (x < 0 ? tail : 1 - tail);
}

/// Within 1e-6 + 2e-7 |x|. This shorter fit falls all the way, and has underflowed at 14.
INGOT_DEVICE float gelu_for_16_bits(float x) {
  constexpr float coefficients[] = {7.24918249e-3F, -5.22546325e-2F, -0.459504331F, -1.15102574F,
                                    -1.0F};
  const float distance = fabsf(fminf(x, 14));
  float exponent = -4.96128911e-4F;
#pragma unroll
  for (const float coefficient : coefficients) exponent = fmaf(exponent, distance, coefficient);
  return fmaf(-distance, fast_exp2(exponent), maximum(x, 0.0F));
}

}  // namespace scalar

#define INGOT_UNARY(name, formula)       \
  template <class T, int n>              \
  INGOT_DEVICE auto name(Vec<T, n> xs) { \
    return generate<n>([&](int i) {      \
      const T x = xs[i];                 \
      return formula;                    \
    });                                  \
  }

#define INGOT_BINARY(name, formula)                    \
  template <class T, int n>                            \
  INGOT_DEVICE auto name(Vec<T, n> as, Vec<T, n> bs) { \
    return generate<n>([&](int i) {                    \
      const T a = as[i], b = bs[i];                    \
      return formula;                                  \
    });                                                \
  }

#define INGOT_LIBRARY(name, function)                             \
  template <int n>                                                \
  INGOT_DEVICE auto name(Vec<float, n> x) {                       \
    return generate<n>([&](int i) { return function##f(x[i]); }); \
  }                                                               \
  template <int n>                                                \
  INGOT_DEVICE auto name(Vec<double, n> x) {                      \
    return generate<n>([&](int i) { return ::function(x[i]); });  \
  }

INGOT_UNARY(neg, scalar::neg(x))
INGOT_UNARY(abs, scalar::abs(x))
INGOT_UNARY(sign, x != x ? x : static_cast<T>((x > 0) - (x < 0)))
INGOT_UNARY(relu, scalar::maximum(x, T{0}))
INGOT_LIBRARY(floor, floor)
INGOT_LIBRARY(ceil, ceil)
INGOT_LIBRARY(round, rint)
INGOT_LIBRARY(atan, atan)
INGOT_LIBRARY(sqrt, sqrt)
INGOT_LIBRARY(exp, exp)
INGOT_LIBRARY(expm1, expm1)
INGOT_LIBRARY(log, log)
INGOT_LIBRARY(log1p, log1p)
INGOT_LIBRARY(tanh, tanh)
INGOT_LIBRARY(erf, erf)
INGOT_UNARY(sigmoid, scalar::sigmoid(x))
INGOT_UNARY(gelu, scalar::gelu(x))
INGOT_UNARY(gelu_for_16_bits, scalar::gelu_for_16_bits(x))
INGOT_LIBRARY(sin, sin)
INGOT_LIBRARY(cos, cos)
INGOT_UNARY(is_nan, x != x)
INGOT_UNARY(is_inf, scalar::abs(x) == infinity)
INGOT_UNARY(logical_not, !x)
INGOT_BINARY(add, scalar::add(a, b))
INGOT_BINARY(sub, scalar::sub(a, b))
INGOT_BINARY(mul, scalar::mul(a, b))
INGOT_BINARY(div, scalar::div(a, b))
INGOT_BINARY(mod, scalar::mod(a, b))
INGOT_BINARY(fmod, scalar::fmod(a, b))
INGOT_BINARY(pow, scalar::pow(a, b))
INGOT_BINARY(maximum, scalar::maximum(a, b))
INGOT_BINARY(minimum, scalar::minimum(a, b))
INGOT_BINARY(equal, a == b)
INGOT_BINARY(less, a < b)
INGOT_BINARY(less_equal, a <= b)
INGOT_BINARY(logical_and, (a && b))
INGOT_BINARY(logical_or, (a || b))
INGOT_BINARY(logical_xor, a != b)
INGOT_BINARY(bit_and, (a & b))
INGOT_BINARY(bit_or, (a | b))
INGOT_BINARY(bit_xor, (a ^ b))
INGOT_BINARY(shift_left, shifted_left(a, b))
INGOT_BINARY(shift_right, shifted_right(a, b))

#undef INGOT_UNARY
#undef INGOT_LIBRARY
#undef INGOT_BINARY

template <class T, int n>
INGOT_DEVICE Vec<T, n> where(Vec<bool, n> condition, Vec<T, n> a, Vec<T, n> b) {
  return generate<n>([&](int i) { return condition[i] ? a[i] : b[i]; });
}

}  // namespace ingot::rt
