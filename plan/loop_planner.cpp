#include "plan/loop_planner.h"

namespace ingot {

LoopPlanner::LoopPlanner(Value node, StepList& steps) : parts_(node), steps_(steps) {
  const bool has_own_sizes = parts_.tail->sizes.size() > 1;
  for (const Value first : parts_.first) {
    Buffer& buffer = steps.buffer(carried_.emplace_back(steps.new_buffer(first.type()).buffer));
    buffer.is_carried = true;
    buffer.grows = has_own_sizes;
  }
  const bool grows = has_own_sizes || parts_.tail->goes_on != 1;
  const Dim turns = grows ? parts_.head->turn + 1 : max(parts_.head->limit, 0);
  for (const Value part : parts_.stacked) {
    const Strided stack = steps.new_buffer({part.dtype(), joined({turns}, part.shape())});
    steps.buffer(stacks_.emplace_back(stack.buffer)).grows = grows;
  }
}

Strided LoopPlanner::slot_of(size_t stacked) const {
  const Value part = parts_.stacked[stacked];
  Strided slot = Strided::dense(stacks_[stacked], part.type());
  slot.offset = parts_.head->turn * element_count(part.shape());
  return slot;
}

Control LoopPlanner::turn(Control::Kind kind, const Dim& guard, Dim LoopEnd::Size::* value,
                          const Dim& counts) const {
  Control control{kind, guard, node_label(parts_.end), {}};
  for (const LoopEnd::Size& size : parts_.tail->sizes) {
    control.changes.push_back({size.inside, size.*value});
    control.at_exit.push_back({size.after, size.*value * counts});
  }
  return control;
}

void LoopPlanner::start(const Region& region, Places operands) {
  read_.assign(operands.begin(), operands.end());
  for (size_t i = 0; i < carried_.size(); ++i)
    steps_.copy(parts_.first[i], operands[i], Strided::dense(carried_[i], parts_.first[i].type()));
  // In a branch that is not taken, the first sizes mean nothing.
  const Dim runs = max(region.guard(), 0);
  steps_.add(
      turn(Control::Kind::start_loop, min(runs, parts_.head->limit), &LoopEnd::Size::first, runs));
}

void LoopPlanner::end(Places next) {
  std::vector<Strided> from(next.begin(), next.end()), to;
  for (size_t i = 0; i < carried_.size(); ++i) {
    const Value value = parts_.next[i];
    to.push_back(Strided::dense(carried_[i], value.type()));
    // One carried value may be the next of another.
    if (std::ranges::count(carried_, from[i].buffer) == 0 || from[i].same_place(to[i])) continue;
    const Strided spare = steps_.new_buffer(value.type());
    steps_.copy(value, std::exchange(from[i], spare), spare);
  }
  for (size_t i = 0; i < carried_.size(); ++i) {
    if (!from[i].same_place(to[i])) steps_.copy(parts_.next[i], from[i], to[i]);
  }
  steps_.add(turn(Control::Kind::end_loop, parts_.repeats(), &LoopEnd::Size::next, 1));
}

Strided LoopPlanner::place_of(Value loop_value) const {
  const size_t index = loop_value.as<LoopValue>()->index;
  if (index < carried_.size()) return Strided::dense(carried_[index], loop_value.type());
  if (loop_value.operand(0) == parts_.start) return read_[index];
  return Strided::dense(stacks_[index - carried_.size()], loop_value.type());
}

}  // namespace ingot
