#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "runtime/cpu/cores.h"
#include "runtime/system.h"

namespace ingot::rt {
namespace {

unsigned forks = 0;

[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

void futex(uint32_t& word, int operation, uint32_t value) {
  syscall(SYS_futex, &word, operation, value, nullptr, nullptr, 0);
}

}  // namespace

void* allocate_aligned(size_t bytes, size_t alignment) {
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes == 0 ? 1 : bytes) == 0 ? memory : nullptr;
}

void free_aligned(void* memory) { free(memory); }

void prefer_huge_pages(const void* memory, size_t bytes) {
  const size_t skipped = -reinterpret_cast<uintptr_t>(memory) % huge_page;
  if (bytes < skipped + huge_page) return;
  madvise(static_cast<char*>(const_cast<void*>(memory)) + skipped,
          (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
}

void discard_pages(void* memory, size_t bytes) { madvise(memory, bytes, MADV_DONTNEED); }

double now_microseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) * 1e-3;
}

int usable_cores() { return available_cores(); }

unsigned fork_count() { return forks; }

void yield_core() { sched_yield(); }

void sleep_while(uint32_t& word, uint32_t value) { futex(word, FUTEX_WAIT_PRIVATE, value); }

bool Thread::start(void (*body)(void*), void* argument) {
  body_ = body;
  argument_ = argument;
  const auto enter = [](void* self) -> void* {
    static_cast<Thread*>(self)->body_(static_cast<Thread*>(self)->argument_);
    return nullptr;
  };
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const bool is_started = pthread_create(&handle_, nullptr, enter, this) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return is_started;
}

void Thread::join() const { pthread_join(handle_, nullptr); }

void Thread::wake_anywhere(uint32_t& word) { futex(word, FUTEX_WAKE_PRIVATE, 1); }

/// Linux likes to wake a thread on the waker's core, above all in a virtual machine, and the two
/// then take turns for milliseconds. So that core is off limits for the moment of waking.
void Thread::wake(uint32_t& word) const {
  cpu_set_t allowed, elsewhere;
  const int here = sched_getcpu();
  bool is_steered = here >= 0 && pthread_getaffinity_np(handle_, sizeof allowed, &allowed) == 0;
  if (is_steered) {
    elsewhere = allowed;
    CPU_CLR(here, &elsewhere);
    is_steered = pthread_setaffinity_np(handle_, sizeof elsewhere, &elsewhere) == 0;
  }
  wake_anywhere(word);
  if (is_steered) pthread_setaffinity_np(handle_, sizeof allowed, &allowed);
}

}  // namespace ingot::rt
