// SpacemiT's matrix extension. Few assemblers know it, so it is spelt as its fields.
#pragma once

#include "backends/cpu/kernels/vec.h"

// `.insn` takes the names of general registers, so each vector register gets its number as a
// symbol.
asm(".irp n, "
    "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
    ".set .Lingot_v\\n, \\n\n"
    ".endr\n"
    ".macro ingot_vmadot sums, a, b\n"
    ".insn r 0x2b, 3, 0x71, x\\sums, x\\a, x\\b\n"
    ".endm");

namespace ingot::rt {

struct Dot {
  static constexpr int rows = 4, depth = 8;
  static constexpr bool mixes_signs = false, sums_pairs = false;
  using Weights = int32_t __attribute__((vector_size(32)));

  INGOT_KERNEL_INLINE static Weights load_rows(const uint8_t* from) {
    return load_bits<Weights>(from);
  }

  template <bool a_is_unsigned>
  INGOT_KERNEL_INLINE static void add(I32& sums, Weights a, Weights weights) {
    vint32m2_t x = sums;
    const vint32m1_t left = a, right = weights;
    asm volatile(
        "vsetvli t0, zero, e8, m1, ta, ma\n"
        ".altmacro\n"
        "ingot_vmadot %%(.Lingot_%0), %%(.Lingot_%1), %%(.Lingot_%2)\n"
        ".noaltmacro"
        : "+&vr"(x)
        : "vr"(left), "vr"(right)
        : "t0", "vl", "vtype");
    sums = x;
  }
};

}  // namespace ingot::rt
