#pragma once

#include "artifact/session.h"

namespace ingot {

/// One set of inputs on the model's device, with room for the outputs. It can run many times.
class BoundCall {
 public:
  /// Where a state comes from. If `given`, it is among the inputs and outputs, and runs can be
  /// repeated; the session then never keeps one again.
  enum class State : uint8_t { given, kept };

  BoundCall(const Session& session, const NamedTensors& inputs, State state = State::given);

  const Session& session() const { return session_; }
  /// One call through the C interface. On a GPU it returns before the work is done.
  void run() const;
  /// A run of a model with flow, which calls `watcher` before and after each step that it takes.
  using Watcher = std::function<void(int step, bool is_done)>;
  void run_watched(const Watcher& watcher) const;
  /// The sizes of the inputs, with the values that the late dimensions have now.
  Sizes sizes() const;
  void run_steps(int first, int end) const {
    session_.call(session_.tools().run_steps, inputs_.data(), outputs_.data(), first, end);
  }
  void wait() const { session_.call(session_.api().wait); }
  /// Gives an input that has no elements another shape that has none.
  void resize_empty_input(size_t input, int axis, int64_t size) {
    input_shapes_.at(input).at(axis) = size;
  }
  /// That of a state is known after a step has run.
  ingot_output output_memory(size_t output) const;
  /// Waits, and copies the outputs to the host.
  NamedTensors outputs() const;

 private:
  void* allocate(size_t bytes);

  const Session& session_;
  bool gives_state_;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<Extents> input_shapes_;
  mutable std::vector<ingot_result> results_;  // The context fills them if it holds the outputs.
  std::vector<ingot_input> inputs_;
  std::vector<ingot_output> outputs_;
};

}  // namespace ingot
