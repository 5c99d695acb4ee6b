// The instructions that sm_90a adds: bulk copies, barriers, and clusters of blocks.
#pragma once

#include "backends/cuda/kernels/hardware.cuh"
#include "backends/kernels/view.h"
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

  /// Starts to copy the panel at this row and column of the matrix that lies `place` vectors into a
  /// tensor, with zeros for what is outside the matrix. Its bytes must be expected.
  INGOT_DEVICE void copy_panel(void* to, const RowMap& from, int place, int row, int column) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
        "{%2, %3, %4}], [%5];" ::"r"(shared_address(to)),
        "l"(&from), "r"(column), "r"(row), "r"(place), "r"(address())
        : "memory");
  }

  /// The same for 64 channels at one tap of consecutive windows. `first` has the channel, and the
  /// x, y and image of the first window's corner. `shift` leads from there to the tap.
  INGOT_DEVICE void copy_patches(void* to, const RowMap& from, int4 first, ushort2 shift) {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [%0], "
        "[%1, {%2, %3, %4, %5}], [%6], {%7, %8};" ::"r"(shared_address(to)),
        "l"(&from), "r"(first.x), "r"(first.y), "r"(first.z), "r"(first.w), "r"(address()),
        "h"(shift.x), "h"(shift.y)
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

/// Starts to copy the boxes of an outbox to this row and box of the matrix that lies `place`
/// vectors into a tensor.
INGOT_DEVICE void store_boxes(const RowMap& to, const void* from, int place, int row, int box) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {0, %2, %3, %4}], [%1];"
      "cp.async.bulk.commit_group;" ::"l"(&to),
      "r"(shared_address(from)), "r"(row), "r"(box), "r"(place)
      : "memory");
}

INGOT_DEVICE void await_reads_of_own_stores() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

/// A view or a row operand that comes with a RowMap.
template <class View>
struct Mapped : View {
  const RowMap* map;

  INGOT_DEVICE int vectors_before(Index batch) const {
    return static_cast<int>(offset(View::batches, batch) / (vector_bytes / 2));
  }
};

template <class View>
INGOT_DEVICE Mapped<View> with_map(View view, const RowMap& map) {
  return {view, &map};
}

INGOT_DEVICE void prefetch_description(const RowMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// The halves of a barrier for all threads of the cluster, which orders nothing but new Barriers.
INGOT_DEVICE void arrive_at_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}
INGOT_DEVICE void await_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

/// A barrier for all threads of the cluster, which orders their writes to each other's memory.
INGOT_DEVICE void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

INGOT_DEVICE void store_in_block(int rank, float* to, float x) {
  asm volatile("st.shared::cluster.f32 [%0], %1;" ::"r"(in_block(shared_address(to), rank)), "f"(x)
               : "memory");
}

/// A barrier for the first `threads` threads of the block.
template <int threads>
INGOT_DEVICE void sync_first() {
  asm volatile("bar.sync 1, %0;" ::"n"(threads) : "memory");
}

/// Warpgroups hand a right around: one gives, and goes on, and another takes.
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

/// Tells the compiler that all lanes agree on `x`, so that it may use the uniform registers.
template <class T>
INGOT_DEVICE T uniform(T x) {
  return __shfl_sync(~0U, x, 0);
}

INGOT_DEVICE int warpgroup_index() { return uniform(warp_index() / 4); }

/// The block's dynamic shared memory, by an address that a loop does not read again from a slow
/// special register.
INGOT_DEVICE char* ring_memory() {
  extern __shared__ __align__(1024) char memory[];
  return static_cast<char*>(__cvta_shared_to_generic(uniform(shared_address(memory))));
}

}  // namespace ingot::rt
