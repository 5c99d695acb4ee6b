// `new` and `delete` without the C++ library, which an artifact does not link.
#pragma once

#include <stdlib.h>

#include <new>

namespace ingot::rt {

inline constexpr size_t cache_line = 64;

/// Aligned to a cache line; null if there is no memory.
inline void* allocate_aligned(size_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, cache_line, bytes == 0 ? 1 : bytes) == 0 ? memory : nullptr;
}

/// An array of value-initialised objects; null if there is no memory.
template <class T>
T* create(size_t count = 1) {
  auto* objects = static_cast<T*>(allocate_aligned(count * sizeof(T)));
  for (size_t i = 0; objects && i < count; ++i) new (objects + i) T();
  return objects;
}

/// One object; null if there is no memory.
template <class T, class Argument>
T* create_from(const Argument& argument) {
  void* memory = allocate_aligned(sizeof(T));
  return memory ? new (memory) T(argument) : nullptr;
}

template <class T>
void destroy(T* object) {
  if (object) object->~T();
  free(object);
}

}  // namespace ingot::rt
