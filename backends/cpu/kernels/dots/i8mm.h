// Arm's products of small matrices of bytes.
#pragma once

#include "backends/cpu/kernels/vec.h"

#ifdef __clang__  // Its assembler starts anew in each statement.
#define INGOT_EXTENSION ".arch armv8.2-a+i8mm\n"
#else
#define INGOT_EXTENSION ""
asm(".arch armv8.2-a+i8mm");
#endif

namespace ingot::rt {

struct Dot {
  static constexpr int rows = 2, depth = 8;
  static constexpr bool mixes_signs = false, sums_pairs = false;
  using Weights = I32;

  INGOT_KERNEL_INLINE static I32 load_rows(const uint8_t* from) { return load_bits<I32>(from); }

  template <bool a_is_unsigned>
  INGOT_KERNEL_INLINE static void add(I32& sums, I32 a, Weights weights) {
    I32 x = sums;
    asm volatile(INGOT_EXTENSION "smmla %0.4s, %1.16b, %2.16b" : "+w"(x) : "w"(a), "w"(weights));
    sums = x;
  }
};

}  // namespace ingot::rt
