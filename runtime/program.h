// What the emitted code tells the runtime about one model.
#pragma once

#include <initializer_list>

#include "runtime/interface.h"
#include "runtime/pinned_element.h"
#include "runtime/size.h"

namespace ingot::rt {

/// Runs kernels: a thread pool, or a stream. Each device defines it.
struct Executor;
struct Program;

/// Everything that a step can reach.
struct Frame {
  const Program* program;
  Executor& executor;
  const Index* sizes;  ///< See Formula.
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
    return at<T>(at<char>(workspace, offsets[i]), element);
  }

  /// In integers, since the memory of an empty tensor may be null.
  template <class T>
  static T* at(const void* memory, Index element) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(memory) + element * sizeof(T));
  }
};

/// Sizes are known by number: first the symbols, then one for each formula.
struct Formula {
  enum Kind : uint8_t {
    constant,
    add,
    multiply,
    floor_div,
    min,
    max,
    broadcast_dim,
    equal,
    at_most
  };

  Kind kind;
  Index left, right;  ///< The numbers of earlier sizes, or in `left` the constant.
};

struct CheckInfo {
  int holds;  ///< The number of a size that must not be 0.
  const char* message;
};

struct BufferInfo {
  int bytes;                         ///< The number of a size.
  std::initializer_list<int> below;  ///< Earlier buffers whose lifetimes overlap its own.
  int cell = -1;                     ///< If it lies in one, and not in the workspace.
};

/// Turns the buffers' stacking order, fixed at compile time, into offsets for one set of shapes.
struct Arena {
  static constexpr Index alignment = 256;

  Index *offsets, *ends;
  Size bytes{};

  /// Puts the buffer on top of those in `below`. In a loop of no turns its size may be negative.
  void place(int buffer, Size size, std::initializer_list<int> below) {
    Index offset = 0;
    for (const int other : below) offset = max(offset, ends[other]);
    const Size end = floor_div(max(size, 0) + offset + (alignment - 1), alignment) * alignment;
    offsets[buffer] = offset;
    ends[buffer] = end.value;
    bytes = max(bytes, end);
  }
};

struct SymbolInfo {
  const char* name;
  Index min, max;
};

/// One element of an input that the model was compiled for one value of.
struct PinnedInput {
  int input;
  PinnedElement element;
  const char* message;
};

struct StepInfo {
  void (*call)(const Frame& frame, const Index* places);
  /// What tells steps with one kernel apart: the numbers of sizes, ports and buffers, and offsets.
  std::initializer_list<Index> places;
  const char* origin;  ///< For messages.

  void run(const Frame& frame) const { call(frame, places.begin()); }
};

/// Gives late dimensions new values.
struct Update {
  struct Assignment {
    int symbol, value;  ///< The numbers of sizes. A read or a draw has a value of its own.
  };

  std::initializer_list<Assignment> assignments;
  std::initializer_list<int> formulas;  ///< The sizes that follow from them, in order.
  std::initializer_list<int> checks;
};

/// One line of a run that is more than all steps in a row.
struct Action {
  enum Kind : uint8_t {
    run,             ///< The steps from `first` up to `second`.
    reserve,         ///< For buffer `first`, the bytes of size `second`.
    grow,            ///< The same, and its elements stay.
    reserve_output,  ///< The same for output `first`.
    read,            ///< `first` bytes from `source`.
    draw,
    /// The actions up to `first` may run beside those from there up to `second`. Each are one loop,
    /// of which a turn takes the cycles of size `guard`.
    fork,
    turn,  ///< Goes on at action `first` after `update`, or else at `second` after `at_exit`.
  };

  Kind kind;
  int guard;  ///< The number of a size that must be positive.
  int first = 0, second = 0;
  const char* origin = "";
  Update update{}, at_exit{};
  const void* (*source)(const Frame& frame) = nullptr;
};

/// See plan/state_layout.h.
struct StateInfo {
  /// One size of the state as it starts: that of an input's axis, or with no input `number` itself.
  struct FirstSize {
    int input;
    Index number;
  };

  int stored_type;
  int axis;  ///< -1 if it does not grow.
  bool is_in_place, may_stay;
  std::initializer_list<FirstSize> first_shape;
};

/// Tables, where code would do too: the host compiler needs milliseconds for each function, and
/// quadratic time for a long one.
struct Program {
  /// All ports; those of a call, which come first; and those of the states.
  ingot_signature signature, of_calls, of_states;
  const StateInfo* states;
  const char* const* constant_inputs;  ///< The last is null.
  std::initializer_list<PinnedInput> pinned_inputs;
  int symbol_count, late_count;  ///< The late ones come last.
  const SymbolInfo* symbols;
  int formula_count;
  const Formula* formulas;
  int check_count;  ///< Of those at entry, which come first.
  const CheckInfo* checks;
  const int* output_dims;  ///< The numbers of the sizes of all outputs, one after another.
  int buffer_count;
  const BufferInfo* buffers;
  int step_count;
  const StepInfo* steps;
  int action_count, cell_count;
  const Action* actions;
  /// Those whose shapes depend on data. An action makes room for each.
  std::initializer_list<int> late_outputs;
};

}  // namespace ingot::rt
