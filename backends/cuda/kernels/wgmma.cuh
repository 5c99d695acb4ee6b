// The products that four warps make together on sm_90a.
#pragma once

#include "backends/cuda/kernels/hopper.cuh"

namespace ingot::rt {

/// Describes 16 k of a tile in a PanelLayout, whose first line is aligned to 1024 bytes. A tile
/// with a line for each k may span several panels, which are `panel_bytes` apart.
INGOT_DEVICE uint32_t panel_descriptor(const void* first, uint32_t panel_bytes = vector_bytes) {
  return panel_bytes / vector_bytes << 16 | (shared_address(first) & 0x3ffff) >> 4;
}

/// With the half that all have in common: a swizzle of 128 bytes, and 1024 bytes to each 8 lines.
INGOT_DEVICE uint64_t whole_descriptor(uint32_t own) {
  return bit_cast<uint64_t>(uint2{own, 1U << 30 | 1024 / vector_bytes});
}

INGOT_DEVICE void begin_product_group() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INGOT_DEVICE void end_product_group() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int pending>
INGOT_DEVICE void await_product_groups() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

/// Keeps the compiler from moving a use of the sums across the start or the end of the products.
template <int across>
INGOT_DEVICE void pin(float (&sums)[across][4]) {
#pragma unroll
  for (int i = 0; i < across * 4; ++i) asm volatile("" : "+f"(sums[i / 4][i % 4])::"memory");
}

// The instruction names each register of the sums. These are the names and the operands for each of
// the `warpgroup_widths`.
// clang-format off
#define INGOT_NAMES_32 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define INGOT_NAMES_40 INGOT_NAMES_32 \
  ", %16, %17, %18, %19"
#define INGOT_NAMES_48 INGOT_NAMES_40 \
  ", %20, %21, %22, %23"
#define INGOT_NAMES_64 INGOT_NAMES_48 \
  ", %24, %25, %26, %27, %28, %29, %30, %31"
#define INGOT_NAMES_80 INGOT_NAMES_64 \
  ", %32, %33, %34, %35, %36, %37, %38, %39"
#define INGOT_NAMES_96 INGOT_NAMES_80 \
  ", %40, %41, %42, %43, %44, %45, %46, %47"
#define INGOT_NAMES_128 INGOT_NAMES_96 \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define INGOT_NAMES_160 INGOT_NAMES_128 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"
#define INGOT_NAMES_192 INGOT_NAMES_160 \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define INGOT_NAMES_256 INGOT_NAMES_192 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
// clang-format on
#define INGOT_FOUR(j) "+f"(sums[j][0]), "+f"(sums[j][1]), "+f"(sums[j][2]), "+f"(sums[j][3])
#define INGOT_SIXTEEN(j) INGOT_FOUR(j), INGOT_FOUR(j + 1), INGOT_FOUR(j + 2), INGOT_FOUR(j + 3)
#define INGOT_SUMS_32 INGOT_SIXTEEN(0)
#define INGOT_SUMS_40 INGOT_SUMS_32, INGOT_FOUR(4)
#define INGOT_SUMS_48 INGOT_SUMS_40, INGOT_FOUR(5)
#define INGOT_SUMS_64 INGOT_SUMS_48, INGOT_FOUR(6), INGOT_FOUR(7)
#define INGOT_SUMS_80 INGOT_SUMS_64, INGOT_FOUR(8), INGOT_FOUR(9)
#define INGOT_SUMS_96 INGOT_SUMS_80, INGOT_FOUR(10), INGOT_FOUR(11)
#define INGOT_SUMS_128 INGOT_SUMS_96, INGOT_SIXTEEN(12)
#define INGOT_SUMS_160 INGOT_SUMS_128, INGOT_SIXTEEN(16)
#define INGOT_SUMS_192 INGOT_SUMS_160, INGOT_SIXTEEN(20)
#define INGOT_SUMS_256 INGOT_SUMS_192, INGOT_SIXTEEN(24), INGOT_SIXTEEN(28)

#define INGOT_WGMMA_OF(k, type, n, rest, ...)                                      \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k" #k ".f32." type "." type \
               " {" INGOT_NAMES_##n "}, " rest ";"                                 \
               : INGOT_SUMS_##n                                                    \
               : __VA_ARGS__)
#define INGOT_WGMMA(...)                     \
  if constexpr (is_same<T, Half>) {          \
    INGOT_WGMMA_OF(16, "f16", __VA_ARGS__);  \
  } else {                                   \
    INGOT_WGMMA_OF(16, "bf16", __VA_ARGS__); \
  }

/// Starts four warps' sums[64, n] += a[64, 16] x b[n, 16]^T, given descriptors. Each warp holds 16
/// rows, as `multiply_add` does. Unless it `adds`, the product replaces the sums.
///
/// The second form has A in registers as `multiply_add` takes it, and a line of B for each k.
/// `p` to `t` are the numbers of the operands that follow the sums.
#define INGOT_START_PRODUCT(n, p, q, r, s, t)                                                    \
  template <class T, bool adds = true, bool a_has_line_for_k = false,                            \
            bool b_has_line_for_k = false>                                                       \
  INGOT_DEVICE void start_product(float(&sums)[n / 8][4], uint32_t a, uint32_t b) {              \
    if constexpr (is_same<T, Float8Pair>) {                                                      \
      INGOT_WGMMA_OF(32, "e4m3", n, "%" #p ", %" #q ", %" #r ", 1, 1", "l"(whole_descriptor(a)), \
                     "l"(whole_descriptor(b)), "n"(int{adds}));                                  \
    } else {                                                                                     \
      INGOT_WGMMA(n, "%" #p ", %" #q ", %" #r ", 1, 1, %" #s ", %" #t, "l"(whole_descriptor(a)), \
                  "l"(whole_descriptor(b)), "n"(int{adds}), "n"(int{a_has_line_for_k}),          \
                  "n"(int{b_has_line_for_k}))                                                    \
    }                                                                                            \
  }                                                                                              \
  template <class T>                                                                             \
  INGOT_DEVICE void start_product(float(&sums)[n / 8][4], uint4 a, uint32_t b) {                 \
    INGOT_WGMMA(n, "{%" #p ", %" #q ", %" #r ", %" #s "}, %" #t ", 1, 1, 1, 1", "r"(a.x),        \
                "r"(a.y), "r"(a.z), "r"(a.w), "l"(whole_descriptor(b)))                          \
  }

INGOT_START_PRODUCT(32, 16, 17, 18, 19, 20)
INGOT_START_PRODUCT(40, 20, 21, 22, 23, 24)
INGOT_START_PRODUCT(48, 24, 25, 26, 27, 28)
INGOT_START_PRODUCT(64, 32, 33, 34, 35, 36)
INGOT_START_PRODUCT(80, 40, 41, 42, 43, 44)
INGOT_START_PRODUCT(96, 48, 49, 50, 51, 52)
INGOT_START_PRODUCT(128, 64, 65, 66, 67, 68)
INGOT_START_PRODUCT(160, 80, 81, 82, 83, 84)
INGOT_START_PRODUCT(192, 96, 97, 98, 99, 100)
INGOT_START_PRODUCT(256, 128, 129, 130, 131, 132)

}  // namespace ingot::rt
