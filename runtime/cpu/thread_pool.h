#pragma once

#include "runtime/index_math.h"

namespace ingot::rt {

/// Where one of `parts` even shares of `count` items begins.
INGOT_INLINE Index share_begin(Index count, Index part, Index parts) {
  return part == 0 || part == parts ? min(part, 1) * count : count * part / parts;
}

/// Threads that spin for a moment after a job, so that the next one starts within a fraction of
/// a microsecond, and then sleep.
class ThreadPool {
 public:
  static constexpr int max_threads = 1024;
  /// The memory that each part of a job has to itself.
  static constexpr Index scratch_bytes = Index{512} << 10;
  /// With less work than this per thread, moving the data between cores costs what is gained.
  static constexpr double least_cycles_per_part = 12'000;

  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// `threads` counts the caller. False if the system has not the threads or the memory.
  bool start(int threads);
  int threads() const { return threads_; }
  /// A forked child inherits no threads, so this starts them again there. The caller does the parts
  /// of any that it cannot start.
  void recover_from_fork();

  template <class T>
  T* scratch(int part) const {
    return reinterpret_cast<T*>(scratch_ + part * scratch_bytes);
  }

  /// How many parts are worth making of work that takes about this long on one core.
  int parts_for(double cycles) const {
    if (cycles >= threads_ * least_cycles_per_part) return threads_;
    return static_cast<int>(max(1, static_cast<Index>(cycles / least_cycles_per_part)));
  }

  /// Calls `job(part)` for each part, at most one per thread, and returns when all are done.
  /// The caller takes over any part whose thread is late.
  template <class Job>
  void run(int parts, const Job& job) {
    const Task task = [](const void* closure, int part) {
      (*static_cast<const Job*>(closure))(part);
    };
    run(parts, task, &job);
  }

  /// Calls `job(begin, end, part)` on even shares of `count` items.
  template <class Job>
  void share(Index count, double cycles, const Job& job) {
    const Index parts = min(parts_for(cycles), count);
    run(static_cast<int>(parts), [&](int part) {
      job(share_begin(count, part, parts), share_begin(count, part + 1, parts), part);
    });
  }

  /// Calls `job(part, slice, thread)` for `slices` slices of each part. A thread that is done with
  /// its own part takes slices of the others', so that a slow or late core holds nobody up.
  template <class Job>
  void balance(int parts, int slices, const Job& job) {
    for (int part = 0; slices > 1 && part < parts; ++part) claims_[part].next = 0;
    run(parts, [&](int thread) {
      if (slices == 1) return job(thread, 0, thread);
      for (int i = 0; i < parts; ++i) {
        const int part = (thread + i) % parts;
        for (int slice = claim(part); slice < slices; slice = claim(part)) job(part, slice, thread);
      }
    });
  }

 private:
  struct alignas(64) Claims {
    int next;
  };
  int claim(int part) { return __atomic_fetch_add(&claims_[part].next, 1, __ATOMIC_RELAXED); }

  using Task = void (*)(const void* closure, int part);
  struct Worker;

  /// Its name is the same in the namespace of every variant.
  void run(int parts, Task task, const void* closure) asm("ingot_run_parts");
  bool start_workers();

  int threads_ = 1;
  int started_ = 1;          ///< The first so many workers have a thread,
  unsigned generation_ = 0;  ///< in the process that is this many forks from the first.
  Worker* workers_ = nullptr;
  Claims* claims_ = nullptr;
  char* scratch_ = nullptr;
};

}  // namespace ingot::rt
