#include "runtime/cpu/thread_pool.h"

#include "runtime/float_mode.h"
#include "runtime/heap.h"

namespace ingot::rt {
namespace {

/// Longer than the gaps between the kernels of a run, and between runs in a loop.
constexpr double spin_microseconds = 200;
constexpr int spins_per_look_at_the_clock = 64;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#elif defined(__riscv)
  asm volatile(".4byte 0x0100000f");  // `pause`: a hint, which cores without it pass over.
#endif
}

}  // namespace

/// A mailbox on a cache line of its own, and the thread that watches it.
struct alignas(cache_line) ThreadPool::Worker {
  enum State : uint8_t { idle, asleep, posted, running, quit };

  uint32_t state = asleep;
  int part = 0;
  Task task = nullptr;
  const void* closure = nullptr;
  Thread thread{};

  uint32_t look() const { return __atomic_load_n(&state, __ATOMIC_ACQUIRE); }

  bool change(uint32_t from, State to) {
    return __atomic_compare_exchange_n(&state, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
  }

  void post() {
    if (__atomic_exchange_n(&state, posted, __ATOMIC_ACQ_REL) == asleep) thread.wake(state);
  }

  void wait_for_mail() {
    const double deadline = now_microseconds() + spin_microseconds;
    for (int spins = 1; look() == idle; ++spins) {
      relax();
      if (spins % spins_per_look_at_the_clock == 0 && now_microseconds() > deadline)
        change(idle, asleep);
    }
    while (look() == asleep) sleep_while(state, asleep);
  }

  static void serve(void* self) {
    const StandardFloatMode mode;
    for (Worker& worker = *static_cast<Worker*>(self); worker.look() != quit;
         worker.wait_for_mail()) {
      if (!worker.change(posted, running)) continue;
      worker.task(worker.closure, worker.part);
      __atomic_store_n(&worker.state, idle, __ATOMIC_RELEASE);
    }
  }
};

bool ThreadPool::start(int threads) {
  scratch_ = static_cast<char*>(allocate_aligned(threads * scratch_bytes));
  workers_ = create<Worker>(threads);  // Worker 0 stands for the caller.
  claims_ = create<Claims>(threads);
  if (!scratch_ || !workers_ || !claims_) return false;
  threads_ = threads;
  return start_workers();
}

bool ThreadPool::start_workers() {
  generation_ = fork_count();
  for (started_ = 1; started_ < threads_; ++started_) {
    Worker& worker = workers_[started_] = {.part = started_};
    if (!worker.thread.start(Worker::serve, &worker)) break;
  }
  // Nobody tries to wake one that seems awake.
  for (int i = started_; i < threads_; ++i) workers_[i].state = Worker::idle;
  return started_ == threads_;
}

void ThreadPool::recover_from_fork() {
  if (generation_ != fork_count()) start_workers();
}

ThreadPool::~ThreadPool() {
  if (generation_ != fork_count()) started_ = 1;
  for (int i = 1; i < started_; ++i) {
    __atomic_store_n(&workers_[i].state, Worker::quit, __ATOMIC_RELEASE);
    Thread::wake_anywhere(workers_[i].state);
  }
  for (int i = 1; i < started_; ++i) workers_[i].thread.join();
  free_aligned(workers_);
  free_aligned(claims_);
  free_aligned(scratch_);
}

void ThreadPool::run(int parts, Task task, const void* closure) {
  for (int part = 1; part < parts; ++part) {
    workers_[part].task = task;
    workers_[part].closure = closure;
    workers_[part].post();
  }
  if (parts > 0) task(closure, 0);
  for (int part = 1; part < parts; ++part) {
    if (workers_[part].change(Worker::posted, Worker::idle)) task(closure, part);
  }
  for (int part = 1; part < parts; ++part) {
    for (unsigned spins = 1; workers_[part].look() == Worker::running; ++spins) {
      // The worker may be waiting for this very core.
      if (spins % 1024 == 0) yield_core();
      relax();
    }
  }
}

}  // namespace ingot::rt
