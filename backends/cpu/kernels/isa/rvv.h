// What RISC-V's vector extension 1.0 does better than fallbacks.h. A pack is a group of registers,
// whose length the profile fixes. Ragged edges shorten the vector length.
#pragma once

#include <riscv_vector.h>

#include "backends/cpu/kernels/packs.h"

namespace ingot::rt {

static_assert(__riscv_v_fixed_vlen * INGOT_REGISTER_GROUP == INGOT_VECTOR_BITS,
              "the profile's vector_bits and its flag -mrvv-vector-bits differ");

#if INGOT_REGISTER_GROUP == 1
using Floats = vfloat32m1_t;
using Integers = vint32m1_t;
#elif INGOT_REGISTER_GROUP == 2
using Floats = vfloat32m2_t;
using Integers = vint32m2_t;
#else
using Floats = vfloat32m4_t;
using Integers = vint32m4_t;
#endif

INGOT_KERNEL_INLINE Floats group(Vec x) { return x; }

INGOT_KERNEL_INLINE Vec fma(Vec a, Vec b, Vec c) { return __builtin_elementwise_fma(a, b, c); }

/// The factor stays in a scalar register.
INGOT_KERNEL_INLINE void accumulate(Vec& sum, float a, Vec b) {
  sum = __riscv_vfmacc(group(sum), a, group(b), width);
}

INGOT_KERNEL_INLINE Vec sqrt(Vec x) { return __riscv_vfsqrt(group(x), width); }
INGOT_KERNEL_INLINE Vec floor(Vec x) { return __builtin_elementwise_floor(x); }
INGOT_KERNEL_INLINE Vec ceil(Vec x) { return __builtin_elementwise_ceil(x); }
INGOT_KERNEL_INLINE Vec round(Vec x) { return __builtin_elementwise_roundeven(x); }

// QEMU 7.2, which Debian 12 has, dies on some of the conversions that round toward zero themselves.
INGOT_KERNEL_INLINE Floats toward_zero(Vec x) { return x < 0 ? ceil(x) : floor(x); }
INGOT_KERNEL_INLINE I32 truncated(Vec x, I32 /*type*/) {
  return __riscv_vfcvt_x(toward_zero(x), width);
}
INGOT_KERNEL_INLINE I64 truncated(Vec x, I64 /*type*/) {
  return __riscv_vfwcvt_x(toward_zero(x), width);
}

INGOT_KERNEL_INLINE uint64_t to_bits(Mask mask) {
  uint16_t bits = 0;
  const Integers lanes = mask.bits;
  __riscv_vsm(reinterpret_cast<uint8_t*>(&bits), __riscv_vmsne(lanes, 0, width), width);
  return bits & ((1U << width) - 1);
}

INGOT_KERNEL_INLINE Vec load_first(const float* from, int count) {
  return __riscv_vle32_tu(group(Vec{}), from, count);
}
INGOT_KERNEL_INLINE void store_first(float* to, Vec x, int count) {
  __riscv_vse32(to, group(x), count);
}

}  // namespace ingot::rt
