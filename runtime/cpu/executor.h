#pragma once

#include "runtime/cpu/thread_pool.h"

namespace ingot::rt {

/// An index that a gather found out of range. The first one to be reported is kept.
struct BadIndex {
  int found = 0;  ///< No bool, since RISC-V exchanges a single byte through a library.
  Index index = 0, size = 0;

  void report(Index bad_index, Index axis_size) {
    if (__atomic_exchange_n(&found, 1, __ATOMIC_RELAXED) != 0) return;
    index = bad_index;
    size = axis_size;
  }
};

struct Executor {
  ThreadPool pool;
  BadIndex bad_index;
  double timer_start = 0;
  Executor* sides[2] = {};  ///< Of one thread each, for `run_side_by_side`.
};

}  // namespace ingot::rt
