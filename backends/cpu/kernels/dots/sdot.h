// Arm's dot products. As assembly they need no flag, which would let other new instructions in too.
#pragma once

#include "backends/cpu/kernels/vec.h"

#ifdef __clang__  // Its assembler starts anew in each statement.
#define INGOT_EXTENSION ".arch armv8.2-a+dotprod\n"
#else
#define INGOT_EXTENSION ""
asm(".arch armv8.2-a+dotprod");
#endif

namespace ingot::rt {

struct Dot {
  static constexpr int rows = 1, depth = 4;
  static constexpr bool mixes_signs = false, sums_pairs = false;
  using Weights = I32;

  /// As a float, it goes straight into a vector register.
  INGOT_KERNEL_INLINE static float load_rows(const uint8_t* from) { return load_bits<float>(from); }

  template <bool a_is_unsigned>
  INGOT_KERNEL_INLINE static void add(I32& sums, float a, Weights weights) {
    I32 x = sums;
    asm volatile(INGOT_EXTENSION "sdot %0.4s, %2.16b, %1.4b[0]" : "+w"(x) : "w"(a), "w"(weights));
    sums = x;
  }
};

}  // namespace ingot::rt
