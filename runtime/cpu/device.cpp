#include "runtime/device.h"

#include <string.h>

#include "runtime/cpu/able_cores.h"
#include "runtime/cpu/executor.h"
#include "runtime/heap.h"
#include "runtime/weights.h"

namespace ingot::rt {

struct Device {
  HostWeights weights;
};

ingot_status open_device(const ingot_model_options_2& options, Device*& device,
                         ingot_error* error) {
  device = create<Device>();
  if (!device) return report(error, INGOT_OUT_OF_MEMORY, "no memory for the model");
  INGOT_TRY(device->weights.open(options.weights, error));
  // Where the kernel can, it then reads those weights that are not cached yet into huge pages.
  prefer_huge_pages(device->weights.data(), device->weights.bytes());
  return INGOT_OK;
}

void close_device(Device* device) { destroy(device); }

const char* device_weights(const Device& device) { return device.weights.data(); }

ingot_status create_executor(Device& /*device*/, const Program* program,
                             const ingot_context_options& options, Executor*& executor,
                             ingot_error* error) {
  if (options.threads < 0 || options.threads > ThreadPool::max_threads) {
    return report(error, INGOT_INVALID_ARGUMENT, "%d threads were asked for; the limit is %d",
                  options.threads, ThreadPool::max_threads);
  }
  const OnAbleCores cores;
  const int threads = options.threads > 0 ? options.threads : usable_cores();
  bool has_sides = false;
  for (int i = 0; threads > 1 && i < program->action_count; ++i)
    has_sides |= program->actions[i].kind == Action::fork;
  const auto start = [](Executor*& one, int count) {
    one = create<Executor>();
    return one && one->pool.start(count);
  };
  if (start(executor, threads) &&
      (!has_sides || (start(executor->sides[0], 1) && start(executor->sides[1], 1))))
    return INGOT_OK;
  return report(error, INGOT_OUT_OF_MEMORY, "cannot start %d threads", threads);
}

void destroy_executor(Executor* executor) {
  for (Executor* side : executor->sides) destroy(side);
  destroy(executor);
}

ingot_status begin_run(const Frame& frame, bool checks_pinned_inputs, ingot_error* error) {
  for (const PinnedInput& pinned : frame.program->pinned_inputs) {
    if (checks_pinned_inputs && pinned.element.differs_in(frame.inputs[pinned.input].data))
      return report(error, INGOT_BAD_DATA, "%s", pinned.message);
  }
  const OnAbleCores cores;
  frame.executor.pool.recover_from_fork();
  frame.executor.bad_index.found = 0;
  return INGOT_OK;
}

ingot_status execute(const Frame& frame, int first, int end, ingot_error* error) {
  const OnAbleCores cores;
  if (!cores.holds()) {
    return report(error, INGOT_DEVICE_ERROR,
                  "this model runs only on cores 0 to %d, which this process may not use",
                  able_cores() - 1);
  }
  const BadIndex& bad = frame.executor.bad_index;
  const StepInfo* steps = frame.program->steps;
  for (int step = first; step < end; ++step) {
    steps[step].run(frame);
    if (bad.found != 0) return report_bad_index(error, steps[step], bad.index, bad.size);
  }
  return INGOT_OK;
}

void abandon_run(Executor& /*executor*/) {}

ingot_status submit(Executor& /*executor*/, bool /*is_last*/, ingot_error* /*error*/) {
  return INGOT_OK;
}

ingot_status finish(Executor& /*executor*/, ingot_error* /*error*/) { return INGOT_OK; }

bool run_side_by_side(Executor& executor, Index cycles, SideJob job, void* closure) {
  if (!executor.sides[0] || executor.pool.parts_for(static_cast<double>(cycles)) > 2) return false;
  executor.pool.run(2, [&](int side) {
    executor.sides[side]->bad_index.found = 0;
    job(closure, *executor.sides[side], side);
  });
  return true;
}

ingot_status allocate(Executor& /*executor*/, size_t bytes, void*& memory, ingot_error* error) {
  // On huge pages a large block needs few TLB entries, and spreads evenly over the cache's sets.
  const bool is_large = bytes >= huge_page / 2;
  const size_t padded = is_large ? (bytes + huge_page - 1) / huge_page * huge_page : bytes + 1;
  memory = allocate_aligned(padded, is_large ? huge_page : cache_line);
  if (!memory) return report(error, INGOT_OUT_OF_MEMORY, "cannot allocate %zu bytes", bytes);
  prefer_huge_pages(memory, padded);
  return INGOT_OK;
}

void release(Executor& /*executor*/, void* memory) { free_aligned(memory); }

ingot_status copy(Executor& /*executor*/, void* to, const void* from, size_t bytes,
                  ingot_error* /*error*/) {
  memcpy(to, from, bytes);
  return INGOT_OK;
}

ingot_status start_timer(Executor& executor, ingot_error* /*error*/) {
  executor.timer_start = now_microseconds();
  return INGOT_OK;
}

ingot_status stop_timer(Executor& executor, double& microseconds, ingot_error* /*error*/) {
  microseconds = now_microseconds() - executor.timer_start;
  return INGOT_OK;
}

}  // namespace ingot::rt
