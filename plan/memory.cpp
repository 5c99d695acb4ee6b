#include "plan/memory.h"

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

}  // namespace

MemoryPlan plan_memory(const Plan& plan) {
  MemoryPlan memory;
  std::map<BufferId, Placed> lifetimes;
  for (int step = 0; step < std::ssize(plan.steps); ++step) {
    for (const KernelCall::Pointer& pointer : plan.steps[step].call.pointers) {
      const Buffer& buffer = plan.buffers[pointer.buffer];
      if (buffer.kind == Buffer::Kind::workspace) {
        const Placed first_use{{pointer.buffer, step, step, {}},
                               static_cast<double>(plan.typical(buffer.bytes()))};
        lifetimes.try_emplace(pointer.buffer, first_use).first->second.slot.last_step = step;
      } else if (buffer.kind == Buffer::Kind::constant &&
                 memory.weight_offsets.emplace(pointer.buffer, memory.weight_bytes).second) {
        // In the order of use, so that a run reads the weights front to back.
        memory.weight_bytes +=
            ceil_div(buffer.bytes(), rt::Arena::alignment).value() * rt::Arena::alignment;
      }
    }
  }

  std::vector<Placed> placed;
  placed.reserve(lifetimes.size());
  for (const auto& [buffer, lifetime] : lifetimes) placed.push_back(lifetime);
  placed = place_greedily(placed);
  for (int i = 0; i < std::ssize(placed); ++i) {
    MemoryPlan::Slot& slot = memory.slots.emplace_back(placed[i].slot);
    for (int lower = 0; lower < i; ++lower) {
      if (placed[i].lives_with(placed[lower])) slot.below.push_back(lower);
    }
    memory.slot_of[slot.buffer] = i;
  }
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
