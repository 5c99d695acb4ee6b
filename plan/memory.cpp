#include "plan/memory.h"

#include "plan/twin_loops.h"
#include "runtime/program.h"

namespace ingot {
namespace {

struct Placed {
  MemoryPlan::Slot slot;
  double size = 0, offset = 0;  // At the typical sizes.

  bool lives_with(const Placed& other) const {
    return slot.first_step <= other.slot.last_step && other.slot.first_step <= slot.last_step;
  }
};

/// Largest first, each into the lowest gap that is free for its lifetime. Sorted by offset.
std::vector<Placed> place_greedily(std::vector<Placed> pending) {
  std::ranges::stable_sort(pending, std::greater{}, &Placed::size);
  std::vector<Placed> placed;
  for (Placed& next : pending) {
    for (const Placed& other : placed) {
      if (!next.lives_with(other)) continue;
      if (next.offset + next.size <= other.offset) break;
      next.offset = std::max(next.offset, other.offset + other.size);
    }
    placed.insert(std::ranges::upper_bound(placed, next.offset, {}, &Placed::offset), next);
  }
  return placed;
}

/// Largest first, each into the first cell that is free for its lifetime. Returns their number.
int assign_cells(std::vector<Placed>& buffers) {
  std::ranges::stable_sort(buffers, std::greater{}, &Placed::size);
  std::vector<std::vector<const Placed*>> cells;
  for (Placed& next : buffers) {
    const auto free = std::ranges::find_if(cells, [&](const auto& tenants) {
      return std::ranges::none_of(tenants,
                                  [&](const Placed* other) { return next.lives_with(*other); });
    });
    next.slot.cell = free - cells.begin();
    (free == cells.end() ? cells.emplace_back() : *free).push_back(&next);
  }
  return static_cast<int>(cells.size());
}

/// What enters or leaves a loop lives through all of it, and so does what `lasts` inside it.
void extend_over_loop(MemoryPlan::Slot& slot, bool lasts, int first, int last) {
  const bool is_inside = slot.first_step >= first && slot.last_step <= last;
  if (slot.last_step < first || slot.first_step > last || (is_inside && !lasts)) return;
  slot.first_step = std::min(slot.first_step, first);
  slot.last_step = std::max(slot.last_step, last);
}

}  // namespace

MemoryPlan plan_memory(const Plan& plan) {
  MemoryPlan memory;
  std::map<BufferId, Placed> lifetimes;
  std::set<BufferId> guarded;
  const auto use = [&](BufferId id, int step) {
    const Buffer& buffer = plan.buffers[id];
    if (buffer.kind == Buffer::Kind::workspace) {
      const Placed first_use{{id, step, step, {}},
                             static_cast<double>(plan.typical(buffer.bytes()))};
      lifetimes.try_emplace(id, first_use).first->second.slot.last_step = step;
    } else if (buffer.kind == Buffer::Kind::constant &&
               memory.weight_offsets.emplace(id, memory.weight_bytes).second) {
      // In the order of use, so that a run reads the weights front to back.
      memory.weight_bytes +=
          ceil_div(buffer.bytes(), rt::Arena::alignment).value() * rt::Arena::alignment;
    }
  };
  std::vector<int> open_loops;
  std::vector<std::pair<int, int>> loops;
  for (int step = 0; step <= std::ssize(plan.steps); ++step) {
    for (const Control& control : plan.controls_before(step)) {
      if (control.source) use(control.source->buffer, step);
      if (control.kind == Control::Kind::start_loop) open_loops.push_back(step);
      if (control.kind != Control::Kind::end_loop) continue;
      loops.emplace_back(open_loops.back(), std::max(open_loops.back(), step - 1));
      open_loops.pop_back();
    }
    if (step == std::ssize(plan.steps)) break;
    for (const KernelCall::Pointer& pointer : plan.steps[step].call.pointers) {
      use(pointer.buffer, step);
      if (pointer.is_written && plan.steps[step].guard != 1) guarded.insert(pointer.buffer);
    }
  }

  std::vector<Placed> placed, in_cells;
  const std::vector<TwinLoops> all_twins = find_twin_loops(plan);
  for (auto& [id, lifetime] : lifetimes) {
    const Buffer& buffer = plan.buffers[id];
    for (const TwinLoops& twins : all_twins)
      extend_over_loop(lifetime.slot, true, twins.first_step, twins.last_step);
    for (const auto& [first, last] : loops)
      extend_over_loop(lifetime.slot, buffer.grows, first, last);
    (buffer.grows || guarded.contains(id) || plan.is_late(buffer.count) ? in_cells : placed)
        .push_back(lifetime);
  }
  placed = place_greedily(placed);
  for (int i = 0; i < std::ssize(placed); ++i) {
    MemoryPlan::Slot& slot = memory.slots.emplace_back(placed[i].slot);
    for (int lower = 0; lower < i; ++lower) {
      if (placed[i].lives_with(placed[lower])) slot.below.push_back(lower);
    }
  }
  memory.cell_count = assign_cells(in_cells);
  for (const Placed& buffer : in_cells) memory.slots.push_back(buffer.slot);
  for (int i = 0; const MemoryPlan::Slot& slot : memory.slots) memory.slot_of[slot.buffer] = i++;
  return memory;
}

std::pair<std::string_view, int64_t> find_place(BufferId id, const Plan& plan,
                                                const MemoryPlan& memory) {
  const Buffer& buffer = plan.buffers[id];
  switch (buffer.kind) {
    case Buffer::Kind::input: return {"input", buffer.port};
    case Buffer::Kind::output: return {"output", buffer.port};
    case Buffer::Kind::constant: return {"weight", memory.weight_offsets.at(id)};
    case Buffer::Kind::workspace: break;
  }
  return {"buffer", memory.slot_of.at(id)};
}

}  // namespace ingot
