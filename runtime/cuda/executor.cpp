// The half of runtime/device.h that belongs to a context.
#include <string.h>

#include "runtime/cuda/graph_cache.h"
#include "runtime/device.h"
#include "runtime/heap.h"

namespace ingot::rt {

struct Executor {
  const Device* device = nullptr;
  const Program* program = nullptr;
  cuda::Stream stream = nullptr;
  bool owns_stream = false;
  cuda::Event timer_start = nullptr, timer_stop = nullptr;
  GraphCache graphs;

  // The run that is being noted.
  LaunchList launches;
  int step = 0;
  ingot_status status = INGOT_OK;
  ingot_error* error = nullptr;

  void* table = nullptr;  ///< Of the launches, on the device.
  size_t table_bytes = 0;

  void* bad_indices = nullptr;  ///< A BadIndex for each step, and one for the pinned inputs.
  Array<BadIndex> bad_indices_on_host;
  bool has_gathered = false;

  /// A graph of the caller's may point into any workspace that there has been since.
  bool was_captured = false;
  Array<void*> retired;

  const cuda::Driver& driver() const { return device->driver; }
  size_t bad_index_bytes() const { return bad_indices_on_host.size() * sizeof(BadIndex); }

  bool is_being_captured() const {
    int capture = 0;
    return !owns_stream && driver().cuStreamIsCapturing(stream, &capture) == cuda::success &&
           capture != 0;
  }
};

ingot_status create_executor(Device& device, const Program* program,
                             const ingot_context_options& options, Executor*& executor,
                             ingot_error* error) {
  executor = create<Executor>();
  if (executor) {
    executor->device = &device;
    executor->program = program;
  }
  if (!executor || !executor->bad_indices_on_host.resize(program->step_count + 1))
    return report(error, INGOT_OUT_OF_MEMORY, "no memory for the context");
  const DeviceScope scope(device);
  executor->stream = static_cast<cuda::Stream>(options.stream);
  if (!executor->stream) {
    INGOT_CUDA_TRY(device.driver, cuStreamCreate, &executor->stream, 0);
    executor->owns_stream = true;
  }
  INGOT_CUDA_TRY(device.driver, cuEventCreate, &executor->timer_start, 0);
  INGOT_CUDA_TRY(device.driver, cuEventCreate, &executor->timer_stop, 0);
  const size_t bytes = executor->bad_index_bytes();
  INGOT_TRY(device.allocate(bytes, "the context", executor->bad_indices, error));
  INGOT_CUDA_TRY(device.driver, cuMemsetD8Async, executor->bad_indices, 0, bytes,
                 device.setup_stream);
  INGOT_CUDA_TRY(device.driver, cuStreamSynchronize, device.setup_stream);
  return INGOT_OK;
}

void destroy_executor(Executor* executor) {
  const cuda::Driver& driver = executor->driver();
  const DeviceScope scope(*executor->device);
  if (executor->stream) driver.cuStreamSynchronize(executor->stream);
  executor->graphs.clear(*executor->device);
  for (void* memory : executor->retired) driver.cuMemFree(memory);
  if (executor->table) driver.cuMemFree(executor->table);
  if (executor->bad_indices) driver.cuMemFree(executor->bad_indices);
  if (executor->timer_start) driver.cuEventDestroy(executor->timer_start);
  if (executor->timer_stop) driver.cuEventDestroy(executor->timer_stop);
  if (executor->owns_stream) driver.cuStreamDestroy(executor->stream);
  destroy(executor);
}

void launch(Executor& executor, int kernel, Grid grid, const Argument* arguments, int count,
            const RowMap* maps, int map_count) {
  if (executor.status == INGOT_OK && grid.blocks > 0)
    executor.status =
        executor.launches.add(kernel, grid, arguments, count, maps, map_count, executor.error);
}

const Device& device_of(const Executor& executor) { return *executor.device; }

BadIndex* bad_index_record(Executor& executor) {
  executor.has_gathered = true;
  return static_cast<BadIndex*>(executor.bad_indices) + executor.step;
}

ingot_status begin_run(const Frame& frame, bool checks_pinned_inputs, ingot_error* error) {
  Executor& executor = frame.executor;
  if ((frame.program->late_count > 0 || frame.program->of_states.input_count > 0) &&
      executor.is_being_captured()) {
    return report(error, INGOT_INVALID_ARGUMENT,
                  "a model with state, loops, random numbers or sizes that depend on data cannot "
                  "be captured");
  }
  executor.launches.clear();
  executor.status = INGOT_OK;
  executor.error = error;
  executor.step = frame.program->step_count;
  for (Index number = 0; const auto& [input, element, message] : frame.program->pinned_inputs) {
    if (!checks_pinned_inputs) break;
    launch(executor, device_code.pinned_kernel, {1},
           {frame.inputs[input].data, element.bytes, element.position, element.value, number++,
            bad_index_record(executor)});
  }
  return executor.status;
}

ingot_status execute(const Frame& frame, int first, int end, ingot_error* error) {
  constexpr size_t most_noted = 4096;  // A loop may have no end.
  Executor& executor = frame.executor;
  if (executor.launches.size() > most_noted) INGOT_TRY(submit(executor, false, error));
  const DeviceScope scope(*executor.device);
  for (executor.step = first; executor.step < end; ++executor.step)
    frame.program->steps[executor.step].run(frame);
  return executor.status;
}

/// The copy follows the kernels that read the last table, and has taken its bytes when it returns.
static ingot_status upload_table(Executor& executor, ingot_error* error) {
  const Array<Index>& table = executor.launches.table();
  const size_t bytes = table.size() * sizeof(Index);
  if (bytes == 0) return INGOT_OK;
  if (bytes > executor.table_bytes) {
    if (executor.table) release(executor, executor.table);
    executor.table = nullptr;
    executor.table_bytes = 0;
    INGOT_TRY(allocate(executor, 2 * bytes, executor.table, error));
    executor.table_bytes = 2 * bytes;
  }
  executor.launches.place_table(executor.table);
  INGOT_CUDA_TRY(executor.driver(), cuMemcpyAsync, executor.table, table.begin(), bytes,
                 executor.stream);
  return INGOT_OK;
}

ingot_status submit(Executor& executor, bool is_last, ingot_error* error) {
  const Device& device = *executor.device;
  const DeviceScope scope(device);
  const bool is_captured = executor.is_being_captured();
  executor.was_captured |= is_captured;
  INGOT_TRY(upload_table(executor, error));
  // A lone kernel gains nothing from a graph, and outside one it can overlap the call before.
  const ingot_status status =
      is_captured || !is_last || executor.launches.size() <= 1
          ? executor.launches.enqueue(device, executor.stream, error)
          : executor.graphs.replay(device, executor.launches, executor.stream, error);
  executor.launches.clear();
  return status;
}

void abandon_run(Executor& executor) {
  executor.launches.clear();
  const DeviceScope scope(*executor.device);
  if (executor.program->action_count > 0 && !executor.is_being_captured())
    executor.driver().cuMemsetD8Async(executor.bad_indices, 0, executor.bad_index_bytes(),
                                      executor.stream);
}

ingot_status finish(Executor& executor, ingot_error* error) {
  const cuda::Driver& driver = executor.driver();
  const DeviceScope scope(*executor.device);
  if (executor.has_gathered) {
    INGOT_CUDA_TRY(driver, cuMemcpyAsync, executor.bad_indices_on_host.begin(),
                   executor.bad_indices, executor.bad_index_bytes(), executor.stream);
  }
  INGOT_CUDA_TRY(driver, cuStreamSynchronize, executor.stream);
  const Program& program = *executor.program;
  for (int step = 0; executor.has_gathered && step <= program.step_count; ++step) {
    const BadIndex& bad = executor.bad_indices_on_host[step];
    if (bad.found == 0) continue;
    INGOT_CUDA_TRY(driver, cuMemsetD8Async, executor.bad_indices, 0, executor.bad_index_bytes(),
                   executor.stream);
    if (step == program.step_count)
      return report(error, INGOT_BAD_DATA, "%s", program.pinned_inputs.begin()[bad.index].message);
    return report_bad_index(error, program.steps[step], bad.index, bad.size);
  }
  return INGOT_OK;
}

bool run_side_by_side(Executor& /*executor*/, Index /*cycles*/, SideJob /*job*/,
                      void* /*closure*/) {
  return false;
}

ingot_status allocate(Executor& executor, size_t bytes, void*& memory, ingot_error* error) {
  const DeviceScope scope(*executor.device);
  return executor.device->allocate(bytes, "tensors", memory, error);
}

void release(Executor& executor, void* memory) {
  const DeviceScope scope(*executor.device);
  if (executor.was_captured || executor.is_being_captured()) {
    // If even this fails, a leak is better than a graph that points to freed memory.
    static_cast<void>(executor.retired.append(memory));
    return;
  }
  executor.driver().cuStreamSynchronize(executor.stream);
  executor.driver().cuMemFree(memory);
}

ingot_status copy(Executor& executor, void* to, const void* from, size_t bytes,
                  ingot_error* error) {
  if (bytes == 0) return INGOT_OK;
  const DeviceScope scope(*executor.device);
  INGOT_CUDA_TRY(executor.driver(), cuMemcpyAsync, to, from, bytes, executor.stream);
  INGOT_CUDA_TRY(executor.driver(), cuStreamSynchronize, executor.stream);
  return INGOT_OK;
}

ingot_status start_timer(Executor& executor, ingot_error* error) {
  const DeviceScope scope(*executor.device);
  INGOT_CUDA_TRY(executor.driver(), cuEventRecord, executor.timer_start, executor.stream);
  return INGOT_OK;
}

ingot_status stop_timer(Executor& executor, double& microseconds, ingot_error* error) {
  const cuda::Driver& driver = executor.driver();
  const DeviceScope scope(*executor.device);
  float milliseconds = 0;
  INGOT_CUDA_TRY(driver, cuEventRecord, executor.timer_stop, executor.stream);
  INGOT_CUDA_TRY(driver, cuEventSynchronize, executor.timer_stop);
  INGOT_CUDA_TRY(driver, cuEventElapsedTime, &milliseconds, executor.timer_start,
                 executor.timer_stop);
  microseconds = 1000.0 * milliseconds;
  return INGOT_OK;
}

}  // namespace ingot::rt
