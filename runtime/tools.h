// The entries that ingot's own commands use, so that they need no code per device. They are not
// public, but stored artifacts have them: add at the end only.
#pragma once

#include "runtime/interface.h"

using ingot_watcher = void (*)(void* user, int32_t step, bool is_done);

struct ingot_tools {
  size_t size;
  /// Memory on the model's device.
  ingot_status (*allocate)(ingot_context*, size_t bytes, void** memory, ingot_error*);
  void (*release)(ingot_context*, void* memory);
  /// Between the host and the device, in either direction; done on return.
  ingot_status (*copy)(ingot_context*, void* to, const void* from, size_t bytes, ingot_error*);
  /// The device's time for the work that is given to it between the two calls.
  ingot_status (*start_timer)(ingot_context*, ingot_error*);
  ingot_status (*stop_timer)(ingot_context*, double* microseconds, ingot_error*);
  /// `run`, for the steps from `first` up to `end`. A model with flow runs only whole.
  ingot_status (*run_steps)(ingot_context*, const ingot_input*, const ingot_output*, int32_t first,
                            int32_t end, ingot_error*);
  /// Where a buffer of the manifest lies, at the shapes of the last run; null if there is none.
  void* (*buffer)(ingot_context*, int32_t number);
  /// The names of the inputs that became constants, and then null.
  const char* const* (*constant_inputs)();

  /// From now on a run calls `watcher` before and after each step that it takes; null ends that.
  void (*watch)(ingot_context*, ingot_watcher watcher, void* user);
  /// The values that the late dimensions have now, in the manifest's order.
  const int64_t* (*late_sizes)(ingot_context*, int32_t* count);
  /// Where an output or a buffer lies during a run, and how much memory it has.
  ingot_output (*memory)(ingot_context*, bool is_output, int32_t number);
  /// The name of an output whose shape depends on data, or null.
  const char* (*late_output)();

  /// From now on runs leave the state as it is, so that they can be repeated.
  void (*hold_state)(ingot_context*);
  /// What the last run made of a state: its shape, and unless `to` is null its elements.
  ingot_status (*next_state)(ingot_context*, int32_t number, ingot_shape*, void* to, ingot_error*);
};
