#include "runtime/state.h"

#include <stdlib.h>
#include "runtime/heap.h"
#include "runtime/state_copy.h"

namespace ingot::rt {
namespace {

constexpr Index most_state_elements = Index{1} << 48;

ingot_shape shape_of(const ingot_input& tensor) {
  ingot_shape shape{tensor.rank, {}};
  for (int axis = 0; axis < shape.rank; ++axis) shape.dims[axis] = tensor.shape[axis];
  return shape;
}

bool can_exist(const ingot_shape& shape) {
  Size count = 1;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (shape.dims[axis] < 0) return false;
    count = count * max(shape.dims[axis], 1);
  }
  return count <= most_state_elements;
}

/// On the host, for a state on its way.
struct Staging {
  explicit Staging(Index bytes) : data(static_cast<char*>(calloc(bytes, 1))) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() { free(data); }

  char* data;
};

}  // namespace

State::~State() {
  free_aligned(slots_);
  free_aligned(inputs_);
}

bool State::prepare(Executor& executor) {
  executor_ = &executor;
  slots_ = create<Slot>(count());
  inputs_ = create<ingot_input>(program_.signature.input_count);
  if (!slots_ || !inputs_) return false;
  reset();
  return true;
}

void State::release_memory() {
  for (int i = 0; slots_ && i < count(); ++i) {
    if (slots_[i].memory.data) release(*executor_, slots_[i].memory.data);
  }
}

void* State::data(int number) const {
  return program_.states[number].is_in_place ? next(number).data : slots_[number].memory.data;
}

Index State::stored_bytes(int number, const ingot_shape& shape) const {
  return element_count(shape) * element_types[program_.states[number].stored_type].bytes;
}

ingot_status State::reserve_next(int number, ingot_shape shape, ingot_error* error) {
  constexpr Index least_positions = 64;  // Or the first few runs would each move it.
  const StateInfo& info = program_.states[number];
  if (info.axis >= 0)
    shape.dims[info.axis] = max(shape.dims[info.axis], max(reserved_positions_, least_positions));
  if (!can_exist(shape))
    return report(error, INGOT_OUT_OF_MEMORY, "state '%s' would be too large",
                  program_.of_states.inputs[number].name);
  // After one trade, this memory holds what a failure would go back to.
  return flow_.reserve_output(program_.of_calls.output_count + number, stored_bytes(number, shape),
                              error, info.is_in_place || slots_[number].trades == 1);
}

void State::adopt_next(int number) {
  if (program_.states[number].is_in_place) return;
  const ingot_output old = slots_[number].memory;
  slots_[number].memory = next(number);
  next(number) = old;
}

ingot_status State::complete(const ingot_input*& inputs, ingot_error* error) {
  const int given = program_.of_calls.input_count;
  if (!inputs && given > 0) return report(error, INGOT_INVALID_ARGUMENT, "the inputs are null");
  for (int i = 0; i < given; ++i) inputs_[i] = inputs[i];
  for (int i = 0; i < count(); ++i) {
    Slot& slot = slots_[i];
    if (!slot.now.is_set) {
      slot.first_shape = slot.now.shape;
      for (int axis = 0; const auto& [input, number] : program_.states[i].first_shape) {
        // An input that lacks the axis is refused before the state is looked at.
        if (input >= 0 && inputs[input].shape && number < inputs[input].rank)
          slot.first_shape.dims[axis] = inputs[input].shape[number];
        ++axis;
      }
    }
    const ingot_shape& shape = slot.now.is_set ? slot.now.shape : slot.first_shape;
    inputs_[given + i] = {nullptr, shape.rank, shape.dims};
  }
  inputs = inputs_;
  return INGOT_OK;
}

ingot_status State::make_room(const Shapes& shapes, ingot_error* error) {
  for (int i = 0; i < count(); ++i) {
    if (const Slot& slot = slots_[i]; !slot.now.is_set && element_count(slot.first_shape) > 0) {
      INGOT_TRY(reserve_next(i, slot.first_shape, error));
      INGOT_TRY(write(i, slot.first_shape, nullptr, error));
    }
    // A size that depends on data has its least value by now, and the flow makes room for more.
    const ingot_shape shape = shapes.output_shape(program_.of_calls.output_count + i);
    const bool is_empty = shapes.output_bytes(program_.of_calls.output_count + i) == 0;
    if (const ingot_status status = is_empty ? INGOT_OK : reserve_next(i, shape, error)) {
      if (reserved_positions_ > 0)
        add_to_report(error, "; the reservation of %lld positions is given up",
                      static_cast<long long>(reserved_positions_));
      reserved_positions_ = 0;
      return status;
    }
    inputs_[program_.of_calls.input_count + i].data = data(i);
  }
  return INGOT_OK;
}

void State::commit(const Shapes& shapes) {
  const auto changes = [&](int i) {
    return !program_.states[i].may_stay ||
           element_count(shapes.output_shape(program_.of_calls.output_count + i)) > 0;
  };
  for (int i = 0; i < count(); ++i) {
    if (!changes(i)) continue;
    slots_[i].now = {shapes.output_shape(program_.of_calls.output_count + i), true, 0};
    adopt_next(i);
    slots_[i].trades = static_cast<int>(min(slots_[i].trades + 1, 2));
  }
  const Index positions = length();
  for (int i = 0; i < count(); ++i) {
    if (program_.states[i].axis < 0 && changes(i)) slots_[i].now.made_at = positions;
  }
}

void State::mark_settled() {
  for (int i = 0; i < count(); ++i) {
    slots_[i].settled = slots_[i].now;
    slots_[i].trades = 0;
  }
}

void State::settle(bool have_failed, ingot_error* error) {
  bool is_lost = false;
  for (int i = 0; have_failed && i < count(); ++i) {
    Slot& slot = slots_[i];
    is_lost |= slot.trades > 1 && !program_.states[i].is_in_place;
    if (slot.trades == 1) adopt_next(i);
    slot.now = slot.settled;
  }
  mark_settled();
  if (!is_lost) return;
  reset();
  add_to_report(error, "; several runs have changed the state since the last wait, so it is reset");
}

State::Version State::first_version(int number) const {
  ingot_shape shape{};
  for (const auto& [input, size] : program_.states[number].first_shape)
    shape.dims[shape.rank++] = input < 0 ? size : 0;
  return {shape, false, 0};
}

void State::reset() {
  for (int i = 0; i < count(); ++i) slots_[i].now = first_version(i);
  mark_settled();
}

Index State::length() const {
  for (int i = 0; i < count(); ++i) {
    if (const int axis = program_.states[i].axis; axis >= 0)
      return slots_[i].now.is_set ? shape(i).dims[axis] : 0;
  }
  return 0;
}

ingot_status State::rewind(Index positions, ingot_error* error) {
  if (positions == 0) return reset(), INGOT_OK;
  const Index now = length(), dropped = now - positions;
  if (positions < 0 || dropped < 0) {
    return report(error, INGOT_INVALID_ARGUMENT,
                  "cannot rewind to %lld positions, since the states that grow, if any, hold %lld",
                  static_cast<long long>(positions), static_cast<long long>(now));
  }
  for (int i = 0; i < count(); ++i) {
    const int axis = program_.states[i].axis;
    const char* name = program_.of_states.inputs[i].name;
    if (axis >= 0 && shape(i).dims[axis] != now)
      return report(error, INGOT_INVALID_ARGUMENT,
                    "state '%s' is not as long as the others, so they can only be reset", name);
    if (axis < 0 && slots_[i].now.made_at > positions) {
      return report(error, INGOT_INVALID_ARGUMENT,
                    "state '%s' was replaced at %lld positions, so it cannot go back to %lld; "
                    "reset it, or set a state that was saved",
                    name, static_cast<long long>(slots_[i].now.made_at),
                    static_cast<long long>(positions));
    }
  }
  for (int i = 0; i < count(); ++i) {
    const int axis = program_.states[i].axis;
    if (axis < 0) continue;
    slots_[i].now.shape.dims[axis] = positions;
    // It does not wait, so the runs since the last wait may yet fail.
    int64_t& settled = slots_[i].settled.shape.dims[axis];
    settled = min(settled, positions);
  }
  return INGOT_OK;
}

ingot_status State::reserve(Index positions, ingot_error* error) {
  if (positions < 0 || positions > most_state_elements)
    return report(error, INGOT_INVALID_ARGUMENT, "cannot reserve %lld positions",
                  static_cast<long long>(positions));
  const Index earlier = reserved_positions_;
  reserved_positions_ = positions;
  ingot_status status = INGOT_OK;
  for (int i = 0; i < count() && status == INGOT_OK; ++i) {
    if (slots_[i].now.is_set) status = reserve_next(i, shape(i), error);
  }
  if (status != INGOT_OK) reserved_positions_ = earlier;
  return status;
}

ingot_status State::read(int number, const void* from, const ingot_shape& shape, void* to,
                         ingot_error* error) const {
  const StateInfo& info = program_.states[number];
  const int type = dtype_number(program_.of_states.inputs[number]);
  const Index bytes = stored_bytes(number, shape);
  if (bytes == 0) return INGOT_OK;
  const Staging stored(bytes);
  if (!stored.data) return report(error, INGOT_OUT_OF_MEMORY, "no memory to copy the state");
  if (from) INGOT_TRY(copy(*executor_, stored.data, from, bytes, error));
  for_each_run(shape, info.axis, [&](Index given_at, Index stored_at, Index run) {
    convert_elements(static_cast<char*>(to) + given_at * element_types[type].bytes, type,
                     stored.data + stored_at * element_types[info.stored_type].bytes,
                     info.stored_type, run);
  });
  return INGOT_OK;
}

ingot_status State::write(int number, const ingot_shape& shape, const void* from,
                          ingot_error* error) {
  const StateInfo& info = program_.states[number];
  const int type = dtype_number(program_.of_states.inputs[number]);
  const Index bytes = stored_bytes(number, shape);
  const Staging stored(bytes);
  if (!stored.data) return report(error, INGOT_OUT_OF_MEMORY, "no memory to copy the state");
  for_each_run(shape, info.axis, [&](Index given_at, Index stored_at, Index run) {
    if (from)
      convert_elements(
          stored.data + stored_at * element_types[info.stored_type].bytes, info.stored_type,
          static_cast<const char*>(from) + given_at * element_types[type].bytes, type, run);
  });
  INGOT_TRY(copy(*executor_, next(number).data, stored.data, bytes, error));
  adopt_next(number);
  return INGOT_OK;
}

ingot_status State::get(const ingot_output* states, ingot_error* error) const {
  for (int i = 0; i < count(); ++i) {
    const ingot_tensor_info& info = program_.of_states.inputs[i];
    const Index bytes = element_count(shape(i)) * traits(info).bytes;
    if (bytes > 0 && (!states[i].data || states[i].capacity < static_cast<size_t>(bytes))) {
      return report(error, INGOT_INVALID_ARGUMENT,
                    "state '%s' needs %lld bytes, but has room for %zu", info.name,
                    static_cast<long long>(bytes), states[i].data ? states[i].capacity : 0);
    }
  }
  for (int i = 0; i < count(); ++i)
    INGOT_TRY(read(i, slots_[i].now.is_set ? data(i) : nullptr, shape(i), states[i].data, error));
  return INGOT_OK;
}

ingot_status State::check_given(int number, const ingot_input* states, ingot_error* error) const {
  const ingot_tensor_info* infos = program_.of_states.inputs;
  const ingot_tensor_info& info = infos[number];
  const ingot_input& given = states[number];
  if (given.rank != info.rank)
    return report(error, INGOT_BAD_SHAPE, "state '%s' has rank %d, but the model takes rank %d",
                  info.name, given.rank, info.rank);
  if ((info.rank > 0 && !given.shape) || !can_exist(shape_of(given)))
    return report(error, INGOT_INVALID_ARGUMENT, "state '%s' has no shape that a tensor can have",
                  info.name);
  if (!given.data && given.shape != shape(number).dims && element_count(shape_of(given)) > 0)
    return report(error, INGOT_INVALID_ARGUMENT, "state '%s' has no data", info.name);
  for (int axis = 0; axis < info.rank; ++axis) {
    const long long size = given.shape[axis];
    if (!info.dim_names[axis] && size != info.shape[axis]) {
      return report(error, INGOT_BAD_SHAPE,
                    "state '%s' has size %lld on axis %d, but the model takes %lld", info.name,
                    size, axis, static_cast<long long>(info.shape[axis]));
    }
    for (int other = 0; info.dim_names[axis] && other < number; ++other) {
      for (int its = 0; its < states[other].rank; ++its) {
        const char* name = infos[other].dim_names[its];
        if (!name || strcmp(name, info.dim_names[axis]) != 0 || states[other].shape[its] == size)
          continue;
        return report(error, INGOT_BAD_SHAPE,
                      "the states disagree on %s: it is %lld in '%s', and %lld in '%s'", name,
                      static_cast<long long>(states[other].shape[its]), infos[other].name, size,
                      info.name);
      }
    }
  }
  return INGOT_OK;
}

ingot_status State::set(const ingot_input* states, ingot_error* error) {
  // One that stays must agree with the others, unless it has yet to take their sizes.
  for (int i = 0; i < count(); ++i) {
    inputs_[i] = states[i];
    if (states[i].rank == -1 && slots_[i].now.is_set)
      inputs_[i] = {nullptr, shape(i).rank, shape(i).dims};
    if (inputs_[i].rank != -1) INGOT_TRY(check_given(i, inputs_, error));
  }
  for (int i = 0; i < count(); ++i) {
    if (states[i].rank != -1) INGOT_TRY(reserve_next(i, shape_of(states[i]), error));
  }
  for (int i = 0; i < count(); ++i) {
    if (states[i].rank == -1) continue;
    const ingot_shape shape = shape_of(states[i]);
    slots_[i].now = first_version(i);
    if (element_count(shape) == 0) continue;
    if (const ingot_status status = write(i, shape, states[i].data, error)) return reset(), status;
    slots_[i].now = {shape, true, 0};
  }
  const Index positions = length();
  for (int i = 0; i < count(); ++i) {
    // One that runs leave alone, such as an encoder's keys, is taken to be there from the start.
    if (program_.states[i].axis < 0 && !program_.states[i].may_stay && states[i].rank != -1)
      slots_[i].now.made_at = positions;
  }
  mark_settled();
  return INGOT_OK;
}

}  // namespace ingot::rt
