// AVX-VNNI and AVX-512 VNNI.
#pragma once

#include "backends/cpu/kernels/dots/x86.h"

namespace ingot::rt {

struct Dot : DotOfQuads {
  static constexpr bool sums_pairs = false;

  template <bool a_is_unsigned>
  INGOT_KERNEL_INLINE static void add(I32& sums, I32 a, Weights weights) {
    I32 x = sums;
#ifdef INGOT_ISA_avx512
    INGOT_X86("", vpdpbusd, "+", x, a_is_unsigned ? a : weights, a_is_unsigned ? weights : a);
#else
    INGOT_X86("%{vex%} ", vpdpbusd, "+", x, a_is_unsigned ? a : weights,
              a_is_unsigned ? weights : a);
#endif
    sums = x;
  }
};

}  // namespace ingot::rt
