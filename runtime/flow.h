#pragma once

#include "runtime/device.h"
#include "runtime/seeds.h"
#include "runtime/shapes.h"
#include "runtime/system.h"
#include "runtime/tools.h"

namespace ingot::rt {

/// Takes a context through a program's actions, and owns the memory whose size it finds on the way.
class Flow {
 public:
  explicit Flow(const Program* program) : twin_shapes_(program) {}
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;
  ~Flow() { free_aligned(cells_); }

  /// False if there is no memory.
  bool prepare(Executor& executor, Shapes& shapes, uint64_t seed);
  void release_cells();

  /// The outputs that the context holds, and making one large enough.
  ingot_output* outputs() const { return cells_ + shapes_->program().cell_count; }
  ingot_status reserve_output(int output, Index bytes, ingot_error* error, bool keeps = false) {
    return make_room(outputs()[output], bytes, keeps, error);
  }
  const ingot_output& cell(int number) const { return cells_[number]; }

  ingot_status run(const Frame& frame, ingot_error* error) {
    return follow(frame, *shapes_, 0, frame.program->action_count, error);
  }
  /// Any thread may call this one.
  void stop() { __atomic_store_n(&is_stopped_, 1, __ATOMIC_RELAXED); }
  void forget_stop() { __atomic_store_n(&is_stopped_, 0, __ATOMIC_RELAXED); }
  void watch(ingot_watcher watcher, void* user) {
    watcher_ = watcher;
    user_ = user;
  }

 private:
  ingot_status follow(const Frame& frame, Shapes& shapes, int next, int end, ingot_error* error);
  /// Moves `next` past both sides, if it has run them.
  ingot_status fork(const Frame& frame, const Action& action, int& next, ingot_error* error);
  ingot_status make_room(ingot_output& cell, Index bytes, bool keeps, ingot_error* error);
  ingot_status run_steps(const Frame& frame, const Action& action, ingot_error* error);
  ingot_status reserve(const Frame& frame, const Action& action, ingot_error* error);
  ingot_status read(const Frame& frame, const Action& action, Index& value, ingot_error* error);

  Executor* executor_ = nullptr;
  Shapes* shapes_ = nullptr;
  Shapes twin_shapes_;             // Of the second side of a fork.
  ingot_output* cells_ = nullptr;  // The outputs come last.
  Seeds seeds_;
  int is_stopped_ = 0;
  ingot_watcher watcher_ = nullptr;
  void* user_ = nullptr;
};

}  // namespace ingot::rt
