// What the runner needs of an operating system, beyond runtime/system.h.
#pragma once

#include <string>

#ifdef _WIN32
#define NOMINMAX
#include <direct.h>
#include <io.h>
#include <windows.h>
#else
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include "runtime/runner/arrays.h"

namespace ingot::runner {

#ifdef _WIN32
inline constexpr std::string_view library_prefix = "", library_suffix = ".dll";

inline void* find_symbol(const std::string& library, const std::string& name) {
  HMODULE handle = LoadLibraryA(library.c_str());
  if (!handle) quit("cannot load %s (error %lu)", library.c_str(), GetLastError());
  return reinterpret_cast<void*>(GetProcAddress(handle, name.c_str()));
}

inline void make_folder(const std::string& path) { _mkdir(path.c_str()); }
inline size_t page_bytes() { return 4096; }

inline void* allocate_before_fence(size_t bytes) {
  void* memory = VirtualAlloc(nullptr, bytes + page_bytes(), MEM_RESERVE, PAGE_NOACCESS);
  return memory && bytes > 0 ? VirtualAlloc(memory, bytes, MEM_COMMIT, PAGE_READWRITE) : memory;
}
#else
inline constexpr std::string_view library_prefix = "lib", library_suffix = ".so";

inline void* find_symbol(const std::string& library, const std::string& name) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (!handle) quit("%s", dlerror());
  return dlsym(handle, name.c_str());
}

inline void make_folder(const std::string& path) { mkdir(path.c_str(), 0777); }
inline size_t page_bytes() { return sysconf(_SC_PAGESIZE); }

/// Whole pages, and then one that faults. Null if there is no memory.
inline void* allocate_before_fence(size_t bytes) {
  void* memory = mmap(nullptr, bytes + page_bytes(), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  mprotect(static_cast<char*>(memory) + bytes, page_bytes(), PROT_NONE);
  return memory;
}
#endif

}  // namespace ingot::runner
