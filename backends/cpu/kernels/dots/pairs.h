// AVX2 and AVX-512 without VNNI. They add two products of bytes into 16 bits, and saturate.
// Widening those costs as much again, so a kernel adds a chain of steps in 16 bits first, as far as
// it knows that they fit. Where it knows nothing, it multiplies terms of 16 bits.
#pragma once

#include "backends/cpu/kernels/dots/x86.h"

namespace ingot::rt {

struct Dot : DotOfQuads {
  static constexpr bool sums_pairs = true;
  using Shorts = int16_t __attribute__((vector_size(4 * width)));

  INGOT_KERNEL_INLINE static I32 pairs(I32 unsigned_bytes, I32 signed_bytes) {
    I32 sums;
    INGOT_X86("", vpmaddubsw, "=", sums, unsigned_bytes, signed_bytes);
    return sums;
  }

  /// Of 16-bit terms, into 32 bits.
  INGOT_KERNEL_INLINE static I32 wide_pairs(I32 a, I32 b) {
    I32 sums;
    INGOT_X86("", vpmaddwd, "=", sums, a, b);
    return sums;
  }

  /// It wraps, so only the end of a chain must fit.
  INGOT_KERNEL_INLINE static I32 add_short(I32 a, I32 b) {
    I32 sums;
    INGOT_X86("", vpaddw, "=", sums, a, b);
    return sums;
  }

  INGOT_KERNEL_INLINE static void add_long(I32& sums, I32 more) {
    I32 x = sums;
    INGOT_X86("", vpaddd, "+", x, x, more);
    sums = x;
  }

  INGOT_KERNEL_INLINE static I32 widened(I32 shorts) { return wide_pairs(shorts, splat(0x10001)); }

  /// The even or the odd ones of signed bytes, in 16 bits.
  INGOT_KERNEL_INLINE static I32 half_of(I32 bytes, int half) {
    return bit_cast<I32>((half == 0 ? bit_cast<Shorts>(bytes) << 8 : bit_cast<Shorts>(bytes)) >> 8);
  }

  /// A bit for each of 32 bytes.
  template <class Bytes>
  INGOT_KERNEL_INLINE static uint32_t signs(Bytes bytes) {
    using Chars = char __attribute__((vector_size(32)));
    return __builtin_ia32_pmovmskb256(bit_cast<Chars>(bytes));
  }
};

}  // namespace ingot::rt
