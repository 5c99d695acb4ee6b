// What the emitted code tells the runtime about one model.
#pragma once

#include <initializer_list>

#include "runtime/interface.h"
#include "runtime/size.h"

namespace ingot::rt {

/// Runs kernels: a thread pool, or a stream. Each device defines it.
struct Executor;

/// Everything that a step can reach.
struct Frame {
  Executor& executor;
  const Index* symbols;
  const ingot_input* inputs;
  const ingot_output* outputs;
  const char* weights;
  char* workspace;
  const Index* offsets;

  // Each takes the number of the element to point at.
  template <class T>
  const T* input(Index i, Index element = 0) const {
    return at<const T>(inputs[i].data, element);
  }
  template <class T>
  T* output(Index i, Index element = 0) const {
    return at<T>(outputs[i].data, element);
  }
  template <class T>
  const T* weight(Index byte_offset, Index element = 0) const {
    return at<const T>(weights + byte_offset, element);
  }
  template <class T>
  T* buffer(Index i, Index element = 0) const {
    return at<T>(workspace + offsets[i], element);
  }

  /// In integers, since the memory of an empty tensor may be null.
  template <class T>
  static T* at(const void* memory, Index element) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(memory) + element * sizeof(T));
  }
};

/// A size as a function of the symbols.
using Formula = Size (*)(const Size* symbols);

struct BufferInfo {
  Formula bytes;
  std::initializer_list<int> below;  ///< Earlier buffers whose lifetimes overlap its own.
};

/// Turns the buffers' stacking order, fixed at compile time, into offsets for one set of shapes.
struct Arena {
  static constexpr Index alignment = 256;

  Index *offsets, *ends;
  Size bytes{};

  /// Puts the buffer on top of those in `below`.
  void place(int buffer, Size size, std::initializer_list<int> below) {
    Index offset = 0;
    for (const int other : below) offset = max(offset, ends[other]);
    const Size end = floor_div(size + offset + (alignment - 1), alignment) * alignment;
    offsets[buffer] = offset;
    ends[buffer] = end.value;
    bytes = max(bytes, end);
  }
};

struct SymbolInfo {
  const char* name;
  Index min, max;
};

struct StepInfo {
  void (*call)(const Frame& frame, const Index* places);
  /// For each pointer of the call: the number of a port or a buffer, or the offset of a weight.
  std::initializer_list<Index> places;
  const char* origin;  ///< For messages.

  void run(const Frame& frame) const { call(frame, places.begin()); }
};

/// Tables, where code would do too: the host compiler needs milliseconds for each function, and
/// quadratic time for a long one.
struct Program {
  ingot_signature signature;
  int symbol_count;
  const SymbolInfo* symbols;
  /// The message of the first condition on the symbols that fails, or null.
  const char* (*failed_check)(const Size* symbols);
  const Formula* output_dims;  ///< Of all outputs, one after another.
  int buffer_count;
  const BufferInfo* buffers;
  int step_count;
  const StepInfo* steps;
};

/// Defined by the emitted code.
extern const Program program;

}  // namespace ingot::rt
