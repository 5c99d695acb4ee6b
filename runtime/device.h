// What the runtime needs of a device. An artifact links one folder's implementation.
#pragma once

#include "runtime/program.h"
#include "runtime/status.h"

namespace ingot::rt {

/// The weights and the code, loaded on one device.
struct Device;

ingot_status open_device(const ingot_model_options_2& options, Device*& device, ingot_error* error);
void close_device(Device* device);
const char* device_weights(const Device& device);

ingot_status create_executor(Device& device, const Program* program,
                             const ingot_context_options& options, Executor*& executor,
                             ingot_error* error);
void destroy_executor(Executor* executor);

// A run is a `begin_run`, any number of the other two, and a last `submit`.
ingot_status begin_run(const Frame& frame, bool checks_pinned_inputs, ingot_error* error);
/// Runs the steps from `first` up to `end`, or notes them for `submit`.
ingot_status execute(const Frame& frame, int first, int end, ingot_error* error);
/// Enqueues what was noted.
ingot_status submit(Executor& executor, bool is_last, ingot_error* error);
/// In place of the last `submit` of a run that failed: the next must not meet what it left.
void abandon_run(Executor& executor);
/// Returns when all that was enqueued is done, with its errors.
ingot_status finish(Executor& executor, ingot_error* error);

/// Calls `job(closure, own, side)` for both sides at once, each with an executor of its own.
/// Returns false and does nothing if kernels of so many cycles are better shared among all threads.
using SideJob = void (*)(void* closure, Executor& own, int side);
bool run_side_by_side(Executor& executor, Index cycles, SideJob job, void* closure);

// See tools.h. `release` waits for work that may still use the memory.
ingot_status allocate(Executor& executor, size_t bytes, void*& memory, ingot_error* error);
void release(Executor& executor, void* memory);
ingot_status copy(Executor& executor, void* to, const void* from, size_t bytes, ingot_error* error);
ingot_status start_timer(Executor& executor, ingot_error* error);
ingot_status stop_timer(Executor& executor, double& microseconds, ingot_error* error);

/// What every device says of a gather's bad index.
inline ingot_status report_bad_index(ingot_error* error, const StepInfo& step, Index index,
                                     Index size) {
  return report(error, INGOT_BAD_DATA, "%s: index %lld is out of range for an axis of size %lld",
                step.origin, static_cast<long long>(index), static_cast<long long>(size));
}

}  // namespace ingot::rt
