#include "runtime/cpu/thread_pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/cpu/clock.h"
#include "runtime/float_mode.h"
#include "runtime/heap.h"

namespace ingot::rt {
namespace {

/// Longer than the gaps between the kernels of a run, and between runs in a loop.
constexpr double spin_microseconds = 200;
constexpr int spins_per_look_at_the_clock = 64;

unsigned generation = 0;

[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++generation; });
}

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

  uint32_t state = asleep;  // A futex.
  int part = 0;
  Task task = nullptr;
  const void* closure = nullptr;
  pthread_t thread{};

  uint32_t look() const { return __atomic_load_n(&state, __ATOMIC_ACQUIRE); }

  bool change(uint32_t from, State to) {
    return __atomic_compare_exchange_n(&state, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
  }

  void post() {
    if (__atomic_exchange_n(&state, posted, __ATOMIC_ACQ_REL) == asleep) wake();
  }

  /// Linux likes to wake a thread on the waker's core, above all in a virtual machine, and the two
  /// then take turns for milliseconds. So that core is off limits for the moment of waking.
  void wake() {
    cpu_set_t allowed, elsewhere;
    const int here = sched_getcpu();
    bool is_steered = here >= 0 && pthread_getaffinity_np(thread, sizeof allowed, &allowed) == 0;
    if (is_steered) {
      elsewhere = allowed;
      CPU_CLR(here, &elsewhere);
      is_steered = pthread_setaffinity_np(thread, sizeof elsewhere, &elsewhere) == 0;
    }
    futex(FUTEX_WAKE_PRIVATE, 1);
    if (is_steered) pthread_setaffinity_np(thread, sizeof allowed, &allowed);
  }

  void futex(int operation, uint32_t value) {
    syscall(SYS_futex, &state, operation, value, nullptr, nullptr, 0);
  }

  void wait_for_mail() {
    const double deadline = now_microseconds() + spin_microseconds;
    for (int spins = 1; look() == idle; ++spins) {
      relax();
      if (spins % spins_per_look_at_the_clock == 0 && now_microseconds() > deadline)
        change(idle, asleep);
    }
    while (look() == asleep) futex(FUTEX_WAIT_PRIVATE, asleep);
  }

  static void* serve(void* self) {
    const StandardFloatMode mode;
    for (Worker& worker = *static_cast<Worker*>(self); worker.look() != quit;
         worker.wait_for_mail()) {
      if (!worker.change(posted, running)) continue;
      worker.task(worker.closure, worker.part);
      __atomic_store_n(&worker.state, idle, __ATOMIC_RELEASE);
    }
    return nullptr;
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
  generation_ = generation;
  // Signals are for the application's own threads.
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  for (started_ = 1; started_ < threads_; ++started_) {
    Worker& worker = workers_[started_] = {.part = started_};
    if (pthread_create(&worker.thread, nullptr, Worker::serve, &worker) != 0) break;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  // Nobody tries to wake one that seems awake.
  for (int i = started_; i < threads_; ++i) workers_[i].state = Worker::idle;
  return started_ == threads_;
}

void ThreadPool::recover_from_fork() {
  if (generation_ != generation) start_workers();
}

ThreadPool::~ThreadPool() {
  if (generation_ != generation) started_ = 1;
  for (int i = 1; i < started_; ++i) {
    __atomic_store_n(&workers_[i].state, Worker::quit, __ATOMIC_RELEASE);
    workers_[i].futex(FUTEX_WAKE_PRIVATE, 1);
  }
  for (int i = 1; i < started_; ++i) pthread_join(workers_[i].thread, nullptr);
  free(workers_);
  free(claims_);
  free(scratch_);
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
      if (spins % 1024 == 0) sched_yield();
      relax();
    }
  }
}

}  // namespace ingot::rt
