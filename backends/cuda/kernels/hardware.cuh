// The instructions that C++ has no words for. CUDA's own headers for them are slow to compile.
#pragma once

#include "backends/cuda/kernels/configs.h"

#define INGOT_DEVICE __device__ __forceinline__

namespace ingot::rt {

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

inline constexpr float infinity = __builtin_huge_valf(), log2_e = 1.44269504F;

template <class To, class From>
INGOT_DEVICE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// The remainder changes nothing, but tells the compiler that the index is small and not negative.
INGOT_DEVICE int thread_index() { return static_cast<int>(threadIdx.x % 1024); }
INGOT_DEVICE int warp_index() { return thread_index() / warp_size; }
INGOT_DEVICE int lane_index() { return thread_index() % warp_size; }

struct Division {
  Index quotient, remainder;
};

/// For operands that are not negative, which makes it cheaper.
INGOT_DEVICE Division divide(Index a, Index b) {
  const auto quotient = static_cast<Index>(static_cast<uint64_t>(a) / static_cast<uint64_t>(b));
  return {quotient, a - quotient * b};
}

/// A kernel may start while earlier ones still run. Every thread calls this before it touches
/// anything but weights, and before it returns, so that the order carries down the chain.
INGOT_DEVICE void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets the next kernel start, as `await_earlier_kernels` would a little later.
INGOT_DEVICE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// An argument that lies in the table of a run; see runtime/cuda/launch.h.
template <class T>
INGOT_DEVICE T from_table(const Index* table, int number) {
  const T argument = bit_cast<T>(__ldg(table + number));
  if constexpr (!is_same<T, Index>) __builtin_assume(__isGlobal(argument));
  return argument;
}

/// The `value` of the thread whose lane differs from this one's in the bits of `mask`.
template <class T>
INGOT_DEVICE T exchange(T value, int mask) {
  struct Words {
    uint32_t all[sizeof(T) / sizeof(uint32_t)];
  };
  auto words = bit_cast<Words>(value);
#pragma unroll
  for (uint32_t& word : words.all) word = __shfl_xor_sync(~0U, word, mask);
  return bit_cast<T>(words);
}

/// Transposes a square of values, of which `count` lanes that are `distance` apart have a row each.
/// `at(i)` refers to this lane's value number `i`.
template <int count, int distance, class At>
INGOT_DEVICE void transpose_among_lanes(At at) {
#pragma unroll
  for (int mask = 1; mask < count; mask *= 2) {
    const bool is_upper = (lane_index() & mask * distance) != 0;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      if ((i & mask) != 0) continue;
      float &low = at(i), &high = at(i + mask);
      const float taken = exchange(is_upper ? low : high, mask * distance);
      low = is_upper ? taken : low;
      high = is_upper ? high : taken;
    }
  }
}

/// Hides how an address in global memory was made, so that a loop does not make it again each turn.
template <class T>
INGOT_DEVICE const T* settled(const T* address) {
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

INGOT_DEVICE uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Starts to fill an aligned vector of shared memory from `from`, or else with zeros.
INGOT_DEVICE void copy_async(void* to, const void* from, bool is_present = true) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
               "r"(is_present ? vector_bytes : 0)
               : "memory");
}

INGOT_DEVICE void end_copy_group() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits for all but the `pending` last groups of this thread's copies.
template <int pending>
INGOT_DEVICE void await_own_copy_groups() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

/// The same for all threads, as a barrier for the block.
template <int pending = 0>
INGOT_DEVICE void await_copy_groups() {
  await_own_copy_groups<pending>();
  __syncthreads();
}

/// To global memory, without the branch that the compiler would put around the address's
/// arithmetic.
INGOT_DEVICE void store_if(bool condition, float* to, float x) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.f32 [%1], %2; }" ::"r"(int{condition}),
      "l"(__cvta_generic_to_global(to)), "f"(x));
}

/// Into L2, which is coherent, and so safe to fill while earlier kernels still write. It takes
/// several cycles for each lane, even for one address, so only a few threads should do it.
INGOT_DEVICE void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

/// A rare and harmless use, which keeps the loads behind `bits` from being dropped.
INGOT_DEVICE void pretend_to_use(uint32_t bits) {
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, 0x5b; @p pmevent 0; }" ::"r"(bits));
}

/// 2 to the `x` within two units in the last place, with 0 for what would be subnormal.
INGOT_DEVICE float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// Within one unit in the last place, with 0 for what would be subnormal.
INGOT_DEVICE float fast_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// Four 8x8 matrices of 16-bit elements. Lanes 8i to 8i + 7 point to the lines of matrix i.
template <bool is_transposed>
INGOT_DEVICE uint4 load_matrices(const void* line) {
  uint4 m;
  if constexpr (is_transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                 : "r"(shared_address(line))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                 : "r"(shared_address(line))
                 : "memory");
  }
  return m;
}

/// The bits of an f32, rounded to the nearest value that has 11.
INGOT_DEVICE uint32_t to_tf32(uint32_t bits) {
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
  return bits;
}

/// A warp's sums[16, 8] += a[16, k] x b[k, 8], on tensor cores, where k fills two vectors. Lane
/// `4g + t` holds the sums of rows g and g + 8 in columns 2t and 2t + 1.
template <class T>
INGOT_DEVICE void multiply_add(float (&sums)[4], uint4 a, uint2 b) {
#define INGOT_MMA(k, type)                                                   \
  asm("mma.sync.aligned.m16n8k" #k ".row.col.f32." type "." type             \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y))
  if constexpr (is_same<T, Half>) {
    INGOT_MMA(16, "f16");
  } else if constexpr (is_same<T, BFloat16>) {
    INGOT_MMA(16, "bf16");
  } else {
    INGOT_MMA(8, "tf32");
  }
#undef INGOT_MMA
}

}  // namespace ingot::rt
