// The instructions that sm_90a adds: bulk copies, products of four warps, and clusters of blocks.
#pragma once

#include "backends/cuda/kernels/hardware.cuh"
#include "runtime/cuda/row_map.h"

namespace ingot::rt {

/// Orders this thread's writes to shared memory before the bulk copies and products that follow.
INGOT_DEVICE void publish_to_async_units() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// The same place in the shared memory of the cluster's block number `rank`.
INGOT_DEVICE uint32_t in_block(uint32_t address, int rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

/// Lives in shared memory. A turn ends when all its threads, and the bytes they expect, have
/// arrived.
class Barrier {
 public:
  INGOT_DEVICE void initialize(int threads) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(threads)
                 : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    publish_to_async_units();
  }

  INGOT_DEVICE void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  /// Arrives once this thread's `copy_async`s have.
  INGOT_DEVICE void arrive_with_copies() {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(address())
                 : "memory");
  }

  INGOT_DEVICE void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  /// Starts to copy from this block's shared memory to that of another in the cluster, where
  /// the bytes arrive at that block's barrier.
  INGOT_DEVICE void send(int rank, void* to, const void* from, int bytes) {
    asm volatile(
        "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, "
        "[%3];" ::"r"(in_block(shared_address(to), rank)),
        "r"(shared_address(from)), "r"(bytes), "r"(in_block(address(), rank))
        : "memory");
  }

  /// Arrives with a bulk copy. Both addresses and the size are multiples of 16 bytes.
  INGOT_DEVICE void start_copy(void* to, const void* from, int bytes) {
    arrive_expecting(bytes);
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(shared_address(to)),
        "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(address())
        : "memory");
  }

  /// The same for the panel at this place of a matrix, with zeros for what lies outside it.
  INGOT_DEVICE void start_copy(void* to, const RowMap& from, int row, int column, int bytes) {
    arrive_expecting(bytes);
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
        "{%2, %3}], [%4];" ::"r"(shared_address(to)),
        "l"(&from), "r"(column), "r"(row), "r"(address())
        : "memory");
  }

  /// Waits for the end of a turn. They count from 0.
  INGOT_DEVICE void await(int turn) const {
    // With the loop in here, the compiler sees no divergence, and keeps the uniform registers.
    asm volatile(
        "{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra.uni "
        "AGAIN; }" ::"r"(address()),
        "r"(turn & 1)
        : "memory");
  }

 private:
  INGOT_DEVICE uint32_t address() const { return shared_address(&state_); }

  uint64_t state_;
};

/// Into the L2 cache. The address and the size are multiples of 16 bytes.
INGOT_DEVICE void prefetch_bulk(const void* from, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(from)),
               "r"(bytes));
}

INGOT_DEVICE void prefetch_description(const RowMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// The halves of a barrier for all threads of the cluster, which orders nothing but new Barriers.
INGOT_DEVICE void arrive_at_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}
INGOT_DEVICE void await_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

/// A barrier for the first `threads` threads of the block.
template <int threads>
INGOT_DEVICE void sync_first() {
  asm volatile("bar.sync 1, %0;" ::"n"(threads) : "memory");
}

/// Two warpgroups hand a right back and forth: one gives, and goes on, and the other takes.
INGOT_DEVICE void give_turn_to(int warpgroup) {
  asm volatile("bar.arrive %0, 256;" ::"r"(2 + warpgroup) : "memory");
}
INGOT_DEVICE void take_turn_as(int warpgroup) {
  asm volatile("bar.sync %0, 256;" ::"r"(2 + warpgroup) : "memory");
}

/// Four warps trade registers with the others of their block.
template <int count>
INGOT_DEVICE void lower_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count));
}

template <int count>
INGOT_DEVICE void raise_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count));
}

/// The shuffle tells the compiler that all lanes agree.
INGOT_DEVICE int warpgroup_index() { return __shfl_sync(~0U, warp_index() / 4, 0); }

/// Describes 16 k of a tile in a PanelLayout, whose first line is aligned to 1024 bytes.
INGOT_DEVICE uint32_t panel_descriptor(const void* first) {
  return 1U << 16 | (shared_address(first) & 0x3ffff) >> 4;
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

// The instruction names each register of the sums. These are the names and the operands for a
// number of columns.
// clang-format off
#define INGOT_NAMES_32 \
  "%2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15" \
  ", %16, %17"
#define INGOT_NAMES_64 INGOT_NAMES_32 \
  ", %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31" \
  ", %32, %33"
#define INGOT_NAMES_96 INGOT_NAMES_64 \
  ", %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49"
#define INGOT_NAMES_128 INGOT_NAMES_96 \
  ", %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63" \
  ", %64, %65"
#define INGOT_NAMES_192 INGOT_NAMES_128 \
  ", %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93" \
  ", %94, %95, %96, %97"
#define INGOT_NAMES_256 INGOT_NAMES_192 \
  ", %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125" \
  ", %126, %127, %128, %129"
// clang-format on
#define INGOT_SUMS_8(j) "+f"(sums[j][0]), "+f"(sums[j][1]), "+f"(sums[j][2]), "+f"(sums[j][3])
#define INGOT_SUMS_32(j) \
  INGOT_SUMS_8(j), INGOT_SUMS_8(j + 1), INGOT_SUMS_8(j + 2), INGOT_SUMS_8(j + 3)
#define INGOT_SUMS_64(j) INGOT_SUMS_32(j), INGOT_SUMS_32(j + 4)
#define INGOT_SUMS_96(j) INGOT_SUMS_64(j), INGOT_SUMS_32(j + 8)
#define INGOT_SUMS_128(j) INGOT_SUMS_64(j), INGOT_SUMS_64(j + 8)
#define INGOT_SUMS_192(j) INGOT_SUMS_128(j), INGOT_SUMS_64(j + 16)
#define INGOT_SUMS_256(j) INGOT_SUMS_128(j), INGOT_SUMS_128(j + 16)

#define INGOT_WGMMA(n, type)                                                   \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type \
               " {" INGOT_NAMES_##n "}, %0, %1, 1, 1, 1, 0, 0;"                \
               : "+l"(a), "+l"(b), INGOT_SUMS_##n(0))

/// Starts four warps' sums[64, n] += a[64, 16] x b[n, 16]^T, given descriptors. Each warp holds 16
/// rows, as `multiply_add` does.
#define INGOT_START_PRODUCT(n)                                                             \
  template <class T>                                                                       \
  INGOT_DEVICE void start_product(float(&sums)[n / 8][4], uint32_t left, uint32_t right) { \
    uint64_t a = whole_descriptor(left), b = whole_descriptor(right);                      \
    if constexpr (is_same<T, Half>) {                                                      \
      INGOT_WGMMA(n, "f16");                                                               \
    } else {                                                                               \
      INGOT_WGMMA(n, "bf16");                                                              \
    }                                                                                      \
  }

INGOT_START_PRODUCT(32)
INGOT_START_PRODUCT(64)
INGOT_START_PRODUCT(96)
INGOT_START_PRODUCT(128)
INGOT_START_PRODUCT(192)
INGOT_START_PRODUCT(256)

/// The same for sums[64, 64] += a[64, 16] x b[16, 64], with A in registers as `multiply_add` takes
/// it, and with a line of B for each k.
template <class T>
INGOT_DEVICE void start_product(float (&sums)[8][4], uint4 left, uint32_t right) {
  uint64_t b = whole_descriptor(right), unused = 0;
#define INGOT_WGMMA_FROM_REGISTERS(type)                                                       \
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32." type "." type " {" INGOT_NAMES_64 \
               "}, {%34, %35, %36, %37}, %0, 1, 1, 1, 1;"                                      \
               : "+l"(b), "+l"(unused), INGOT_SUMS_64(0)                                       \
               : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w))
  if constexpr (is_same<T, Half>) {
    INGOT_WGMMA_FROM_REGISTERS("f16");
  } else {
    INGOT_WGMMA_FROM_REGISTERS("bf16");
  }
#undef INGOT_WGMMA_FROM_REGISTERS
}

}  // namespace ingot::rt
