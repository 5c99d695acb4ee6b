// `new` and `delete` without the C++ library, which an artifact does not link.
#pragma once

#include <new>

#include "runtime/system.h"

namespace ingot::rt {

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
  free_aligned(object);
}

}  // namespace ingot::rt
