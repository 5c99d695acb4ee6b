// The scalar functions on f64, which models use for precision and not for speed: most are the C
// library's, lane by lane.
#pragma once

#include "backends/cpu/kernels/vec.h"

namespace ingot::rt {

template <class Function>
INGOT_KERNEL_INLINE F64 each_lane(F64 x, Function function) {
  for (int i = 0; i < width; ++i) x[i] = function(x[i]);
  return x;
}

// clang-format off
inline F64 floor(F64 x) { return each_lane(x, [](double a) { return __builtin_floor(a); }); }
inline F64 ceil(F64 x) { return each_lane(x, [](double a) { return __builtin_ceil(a); }); }
inline F64 sqrt(F64 x) { return each_lane(x, [](double a) { return __builtin_sqrt(a); }); }
inline F64 exp(F64 x) { return each_lane(x, [](double a) { return __builtin_exp(a); }); }
inline F64 expm1(F64 x) { return each_lane(x, [](double a) { return __builtin_expm1(a); }); }
inline F64 log(F64 x) { return each_lane(x, [](double a) { return __builtin_log(a); }); }
inline F64 log1p(F64 x) { return each_lane(x, [](double a) { return __builtin_log1p(a); }); }
inline F64 tanh(F64 x) { return each_lane(x, [](double a) { return __builtin_tanh(a); }); }
inline F64 erf(F64 x) { return each_lane(x, [](double a) { return __builtin_erf(a); }); }
inline F64 sin(F64 x) { return each_lane(x, [](double a) { return __builtin_sin(a); }); }
inline F64 cos(F64 x) { return each_lane(x, [](double a) { return __builtin_cos(a); }); }
inline F64 atan(F64 x) { return each_lane(x, [](double a) { return __builtin_atan(a); }); }
inline F64 round(F64 x) { return each_lane(x, [](double a) { return __builtin_rint(a); }); }
inline F64 abs(F64 x) { return bit_cast<F64>(bit_cast<I64>(x) & INT64_MAX); }
inline F64 sigmoid(F64 x) { return 1 / (1 + exp(-x)); }
inline F64 gelu(F64 x) { return x / 2 * each_lane(x, [](double a) { return __builtin_erfc(a * -0.70710678118654752); }); }
inline Mask is_nan(F64 x) { return logical_not(equal(x, x)); }
inline Mask is_inf(F64 x) { return equal(abs(x), splat(double{infinity})); }
inline F64 div(F64 a, F64 b) { return a / b; }
inline F64 maximum(F64 a, F64 b) { return where(logical_or(is_nan(a), less(b, a)), a, b); }
inline F64 minimum(F64 a, F64 b) { return where(logical_or(is_nan(a), less(a, b)), a, b); }
inline F64 relu(F64 x) { return maximum(x, F64{}); }
inline F64 pow(F64 x, F64 y) { return each_lane(x, y, [](double a, double b) { return __builtin_pow(a, b); }); }
inline F64 fmod(F64 x, F64 y) { return each_lane(x, y, [](double a, double b) { return __builtin_fmod(a, b); }); }
// clang-format on

inline F64 mod(F64 x, F64 y) {
  return each_lane(fmod(x, y), y, [](double rest, double b) {
    return __builtin_copysign(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest, b);
  });
}

inline F64 gelu_for_16_bits(F64 x) { return gelu(x); }

}  // namespace ingot::rt
