// What the two ways of x86 share. As assembly, the instructions need no flags of the compiler, and
// GCC keeps the sums in their registers.
#pragma once

#include "backends/cpu/kernels/vec.h"

#ifndef INGOT_X86  // The tests may emulate the instructions.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of strings.
#define INGOT_X86(prefix, name, use, result, a, b) \
  asm volatile(prefix #name " %2, %1, %0" : use "v"(result) : "v"(a), "v"(b))
// NOLINTEND(bugprone-macro-parentheses)
#endif

namespace ingot::rt {

struct DotOfQuads {
  static constexpr int rows = 1, depth = 4;
  static constexpr bool mixes_signs = true;
  using Weights = I32;

  INGOT_KERNEL_INLINE static I32 load_rows(const uint8_t* from) {
    return splat(load_bits<int32_t>(from));
  }
};

}  // namespace ingot::rt
