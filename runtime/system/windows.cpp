#include <malloc.h>
#include <windows.h>

#include "runtime/system.h"

namespace ingot::rt {

void* allocate_aligned(size_t bytes, size_t alignment) {
  return _aligned_malloc(bytes == 0 ? 1 : bytes, alignment);
}

void free_aligned(void* memory) { _aligned_free(memory); }

void prefer_huge_pages(const void* /*memory*/, size_t /*bytes*/) {}  // They need a privilege.

void discard_pages(void* memory, size_t bytes) {
  VirtualAlloc(memory, bytes, MEM_RESET, PAGE_READWRITE);
}

double now_microseconds() {
  LARGE_INTEGER ticks, frequency;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&frequency);
  return static_cast<double>(ticks.QuadPart) / static_cast<double>(frequency.QuadPart) * 1e6;
}

int usable_cores() {
  DWORD_PTR own = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  // A process that spans several groups of processors has no mask.
  return own != 0 ? __builtin_popcountll(own)
                  : static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

unsigned fork_count() { return 0; }

void yield_core() { SwitchToThread(); }

void sleep_while(uint32_t& word, uint32_t value) {
  WaitOnAddress(&word, &value, sizeof word, INFINITE);
}

bool Thread::start(void (*body)(void*), void* argument) {
  body_ = body;
  argument_ = argument;
  const auto enter = [](void* self) -> DWORD {
    static_cast<Thread*>(self)->body_(static_cast<Thread*>(self)->argument_);
    return 0;
  };
  handle_ = reinterpret_cast<uintptr_t>(CreateThread(nullptr, 0, enter, this, 0, nullptr));
  return handle_ != 0;
}

void Thread::join() const {
  auto* const handle = reinterpret_cast<HANDLE>(handle_);  // NOLINT(performance-no-int-to-ptr)
  WaitForSingleObject(handle, INFINITE);
  CloseHandle(handle);
}

void Thread::wake_anywhere(uint32_t& word) { WakeByAddressSingle(&word); }

void Thread::wake(uint32_t& word) const { wake_anywhere(word); }

}  // namespace ingot::rt
