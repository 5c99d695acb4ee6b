// What the runtime needs of an operating system. An artifact links one of the files in system/.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ingot::rt {

inline constexpr size_t cache_line = 64, huge_page = size_t{2} << 20;

/// Null if there is no memory.
void* allocate_aligned(size_t bytes, size_t alignment = cache_line);
void free_aligned(void* memory);
/// For the whole huge pages among these bytes, where the system can.
void prefer_huge_pages(const void* memory, size_t bytes);
/// The program no longer needs what these pages hold.
void discard_pages(void* memory, size_t bytes);

double now_microseconds();

/// Those that this process can keep busy.
int usable_cores();
/// How many forks lie between the first process and this one.
unsigned fork_count();
void yield_core();

/// Returns once the word may have another value, and `Thread::wake` has been called.
void sleep_while(uint32_t& word, uint32_t value);

class Thread {
 public:
  /// It takes no signals, which are for the application's own threads.
  bool start(void (*body)(void*), void* argument);
  void join() const;
  /// Ends its `sleep_while` on this word, on another core than the caller's if it can.
  void wake(uint32_t& word) const;
  /// This one is safe even if the thread has ended.
  static void wake_anywhere(uint32_t& word);

 private:
  void (*body_)(void*) = nullptr;
  void* argument_ = nullptr;
  uintptr_t handle_ = 0;
};

}  // namespace ingot::rt
