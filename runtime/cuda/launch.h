// What the emitted host code and the CUDA runtime know of each other.
#pragma once

#include "runtime/cuda/bad_index.h"
#include "runtime/cuda/map_rows.h"

namespace ingot::rt {

struct Executor;

struct KernelInfo {
  const char* name;
  int module;
  int threads, shared_bytes;
  /// A bit for each argument that the kernel reads from a table in device memory, whose address
  /// follows the others. A state changes sizes in each run, and a graph then needs no patch.
  uint64_t in_table;
};

struct DeviceCode {
  const char* instruction_set;  ///< As in "sm_90a".
  /// Whether the kernels wait for earlier ones themselves, as those for sm_90 and later do.
  bool starts_early;
  int module_count;
  const char* const* modules;
  int kernel_count;
  const KernelInfo* kernels;
  int pinned_kernel;  ///< The one of kernels/pinned.cuh, if an input is pinned.
};

/// Defined by the emitted code.
extern const DeviceCode device_code;

/// Every parameter of a kernel is a size or a pointer, but for RowMaps at the end.
struct Argument {
  Argument(Index size) : word(size) {}  // NOLINT(*-explicit-*)
  Argument(const void* pointer)         // NOLINT(*-explicit-*)
      : word(reinterpret_cast<intptr_t>(pointer)) {}

  Index word;
};

struct Grid {
  Index blocks, slices = 1;
};

/// Notes a launch of `device_code.kernels[kernel]`, unless the grid is empty.
void launch(Executor& executor, int kernel, Grid grid, const Argument* arguments, int count,
            const RowMap* maps, int map_count);

template <int count>
void launch(Executor& executor, int kernel, Grid grid, const Argument (&arguments)[count]) {
  launch(executor, kernel, grid, arguments, count, nullptr, 0);
}

template <int count, int map_count>
void launch(Executor& executor, int kernel, Grid grid, const Argument (&arguments)[count],
            const RowMaps<map_count>& maps) {
  launch(executor, kernel, grid, arguments, count, maps.all, map_count);
}

/// The current step's record, in device memory.
BadIndex* bad_index_record(Executor& executor);

}  // namespace ingot::rt
