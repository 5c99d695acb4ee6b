#pragma once

#include "runtime/flow.h"

namespace ingot::rt {

/// What a context keeps from run to run. A run writes a state to the output that the flow holds for
/// it. One that is in place stays there, and any other then trades memory with its input.
class State {
 public:
  State(const Program* program, Flow& flow) : program_(*program), flow_(flow) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  /// False if there is no memory.
  bool prepare(Executor& executor);
  void release_memory();
  int count() const { return program_.of_states.input_count; }

  // A run takes these in order. One that fails on the way leaves the state as it was.

  /// The caller's inputs and then the states, with their shapes.
  ingot_status complete(const ingot_input*& inputs, ingot_error* error);
  /// Gives those inputs their memory, and the outputs theirs.
  ingot_status make_room(const Shapes& shapes, ingot_error* error);
  void commit(const Shapes& shapes);
  /// After a wait, which is where a GPU reports what went wrong in the runs since the last.
  void settle(bool have_failed, ingot_error* error);

  void reset();
  ingot_status rewind(Index positions, ingot_error* error);
  ingot_status reserve(Index positions, ingot_error* error);
  Index length() const;
  /// A position beyond a model's table shows as a bad index, which this explains.
  void add_length_to(ingot_error* error) const {
    if (length() > 0)
      add_to_report(error, "; the state holds %lld positions", static_cast<long long>(length()));
  }
  const ingot_shape& shape(int number) const { return slots_[number].now.shape; }
  ingot_status get(const ingot_output* states, ingot_error* error) const;
  ingot_status set(const ingot_input* states, ingot_error* error);
  /// The elements that a run has written, before a commit.
  ingot_status get_next(int number, const ingot_shape& shape, void* to, ingot_error* error) const {
    return read(number, next(number).data, shape, to, error);
  }

 private:
  struct Version {
    ingot_shape shape;
    bool is_set;    ///< If not, it starts anew with each run.
    Index made_at;  ///< The length of the growing states when a run last replaced it.
  };
  struct Slot {
    Version now, settled;
    ingot_shape first_shape;  ///< For this run, if it is not set.
    ingot_output memory;      ///< Unless it is in place.
    int trades;               ///< Since it was settled.
  };

  ingot_output& next(int number) const {
    return flow_.outputs()[program_.of_calls.output_count + number];
  }
  Version first_version(int number) const;
  void* data(int number) const;
  Index stored_bytes(int number, const ingot_shape& shape) const;
  ingot_status reserve_next(int number, ingot_shape shape, ingot_error* error);
  void adopt_next(int number);
  void mark_settled();
  ingot_status check_given(int number, const ingot_input* states, ingot_error* error) const;
  ingot_status read(int number, const void* from, const ingot_shape& shape, void* to,
                    ingot_error* error) const;
  /// With `from` null, zeros.
  ingot_status write(int number, const ingot_shape& shape, const void* from, ingot_error* error);

  const Program& program_;
  Flow& flow_;
  Executor* executor_ = nullptr;
  Slot* slots_ = nullptr;
  ingot_input* inputs_ = nullptr;
  Index reserved_positions_ = 0;
};

}  // namespace ingot::rt
