// What the emitted host code and the CUDA runtime know of each other.
#pragma once

#include "runtime/cuda/bad_index.h"
#include "runtime/cuda/row_map.h"

namespace ingot::rt {

struct Executor;

struct KernelInfo {
  const char* name;
  int cubin;
  int threads, shared_bytes;
};

struct DeviceCode {
  const char* instruction_set;  ///< As in "sm_90a".
  int cubin_count;
  const char* const* cubins;
  int kernel_count;
  const KernelInfo* kernels;
};

/// Defined by the emitted code.
extern const DeviceCode device_code;

/// Every parameter of a kernel is a size or a pointer, but for a RowMap at the end.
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
            const RowMap* map);

template <int count>
void launch(Executor& executor, int kernel, Grid grid, const Argument (&arguments)[count]) {
  launch(executor, kernel, grid, arguments, count, nullptr);
}

template <int count>
void launch(Executor& executor, int kernel, Grid grid, const Argument (&arguments)[count],
            const RowMap& map) {
  launch(executor, kernel, grid, arguments, count, &map);
}

/// For panels of `tile_rows` rows. The pitch is in elements.
RowMap map_rows(Executor& executor, const void* data, Index rows, Index columns, Index pitch,
                int tile_rows);

/// The current step's record, in device memory.
BadIndex* bad_index_record(Executor& executor);

}  // namespace ingot::rt
