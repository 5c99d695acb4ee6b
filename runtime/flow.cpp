#include "runtime/flow.h"

#include "runtime/heap.h"

namespace ingot::rt {

bool Flow::prepare(Executor& executor, Shapes& shapes, uint64_t seed) {
  executor_ = &executor;
  shapes_ = &shapes;
  seeds_ = {seed};
  cells_ =
      create<ingot_output>(shapes.program().cell_count + shapes.program().signature.output_count);
  return cells_ != nullptr && twin_shapes_.is_allocated();
}

void Flow::release_cells() {
  for (ingot_output* cell = cells_;
       cell && cell != outputs() + shapes_->program().signature.output_count; ++cell) {
    if (cell->data) release(*executor_, cell->data);
  }
}

ingot_status Flow::make_room(ingot_output& cell, Index bytes, bool keeps, ingot_error* error) {
  if (static_cast<size_t>(bytes) <= cell.capacity) return INGOT_OK;
  // By half at least, so that what grows a little at a time is seldom moved.
  ingot_output larger{nullptr,
                      static_cast<size_t>(max(bytes, static_cast<Index>(cell.capacity / 2 * 3)))};
  INGOT_TRY(submit(*executor_, false, error));
  INGOT_TRY(allocate(*executor_, larger.capacity, larger.data, error));
  const ingot_output old = cell;
  cell = larger;
  if (!old.data) return INGOT_OK;
  const ingot_status status =
      keeps ? copy(*executor_, cell.data, old.data, old.capacity, error) : INGOT_OK;
  release(*executor_, old.data);
  return status;
}

ingot_status Flow::run_steps(const Frame& frame, const Action& action, ingot_error* error) {
  if (!watcher_) return execute(frame, action.first, action.second, error);
  for (int step = action.first; step < action.second; ++step) {
    watcher_(user_, step, false);
    INGOT_TRY(execute(frame, step, step + 1, error));
    INGOT_TRY(submit(*executor_, false, error));
    watcher_(user_, step, true);
  }
  return INGOT_OK;
}

ingot_status Flow::reserve(const Frame& frame, const Action& action, ingot_error* error) {
  const Index bytes = shapes_->byte_count(action.second);
  if (bytes < 0)
    return report(error, INGOT_BAD_DATA, "%s: its result would be too large", action.origin);
  const bool is_output = action.kind == Action::reserve_output;
  ingot_output& cell =
      is_output ? outputs()[action.first] : cells_[frame.program->buffers[action.first].cell];
  ingot_error cause;
  if (const ingot_status status = make_room(cell, bytes, action.kind == Action::grow, &cause))
    return report(error, status, "%s: %s", action.origin, cause.message);
  if (is_output) return INGOT_OK;
  shapes_->offsets()[action.first] = static_cast<Index>(
      reinterpret_cast<uintptr_t>(cell.data) - reinterpret_cast<uintptr_t>(frame.workspace));
  return INGOT_OK;
}

ingot_status Flow::read(const Frame& frame, const Action& action, Index& value,
                        ingot_error* error) {
  INGOT_TRY(submit(*executor_, false, error));
  INGOT_TRY(finish(*executor_, error));  // A bad index may be why a size is absurd.
  Index bits = 0;
  INGOT_TRY(copy(*executor_, &bits, action.source(frame), action.first, error));
  if (action.first == sizeof(Bool)) bits = bits != 0 ? 1 : 0;
  value = action.first == sizeof(int32_t) ? static_cast<int32_t>(bits) : bits;
  return INGOT_OK;
}

ingot_status Flow::fork(const Frame& frame, const Action& action, int& next, ingot_error* error) {
  const int bounds[] = {next, action.first, action.second};
  ingot_status statuses[2] = {};
  ingot_error errors[2];
  auto run_side = [&](Executor& own, int side) {
    Shapes& shapes = side == 0 ? *shapes_ : twin_shapes_;
    statuses[side] = follow({frame.program, own, shapes.sizes(), frame.inputs, frame.outputs,
                             frame.weights, frame.workspace, frame.offsets},
                            shapes, bounds[side], bounds[side + 1], &errors[side]);
  };
  const SideJob job = [](void* closure, Executor& own, int side) {
    (*static_cast<decltype(run_side)*>(closure))(own, side);
  };
  twin_shapes_.copy_sizes(*shapes_);
  if (watcher_ || !run_side_by_side(*executor_, frame.sizes[action.guard], job, &run_side))
    return INGOT_OK;
  next = action.second;
  const int side = statuses[0] != INGOT_OK ? 0 : 1;
  return statuses[side] == INGOT_OK ? INGOT_OK
                                    : report(error, statuses[side], "%s", errors[side].message);
}

ingot_status Flow::follow(const Frame& frame, Shapes& shapes, int next, int end,
                          ingot_error* error) {
  while (next < end) {
    const Action& action = frame.program->actions[next++];
    const bool holds = frame.sizes[action.guard] > 0;
    if (action.kind == Action::turn) {
      if (__atomic_load_n(&is_stopped_, __ATOMIC_RELAXED) != 0)
        return report(error, static_cast<ingot_status>(INGOT_STOPPED), "%s: the loop was stopped",
                      action.origin);
      INGOT_TRY(
          shapes.apply(holds ? action.update : action.at_exit, nullptr, action.origin, error));
      next = holds ? action.first : action.second;
    } else if (action.kind == Action::read || action.kind == Action::draw) {
      // Also in a branch that is not taken, since checks after the branch wait for it.
      Index value = frame.program->symbols[action.update.assignments.begin()->symbol].min;
      if (holds && action.kind == Action::read) INGOT_TRY(read(frame, action, value, error));
      if (holds && action.kind == Action::draw) value = seeds_.next();
      INGOT_TRY(shapes.apply(action.update, &value, action.origin, error));
    } else if (action.kind == Action::fork) {
      INGOT_TRY(fork(frame, action, next, error));
    } else if (holds) {
      INGOT_TRY(action.kind == Action::run ? run_steps(frame, action, error)
                                           : reserve(frame, action, error));
    }
  }
  return INGOT_OK;
}

}  // namespace ingot::rt
