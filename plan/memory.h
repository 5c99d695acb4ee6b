#pragma once

#include <map>

#include "plan/plan.h"

namespace ingot {

/// Where the buffers that the steps' calls use are kept.
struct MemoryPlan {
  /// A workspace buffer lies on top of all in `below`. That is safe at any sizes, and it is tight
  /// at the typical ones; the runtime turns it into offsets.
  struct Slot {
    BufferId buffer;
    int first_step, last_step;
    std::vector<int> below;  ///< Earlier slots.
    /// A buffer whose size or use is not known at the entry of a run lies in a *cell* instead,
    /// which grows when it is written. Buffers that never live together share one.
    std::optional<int> cell{};
  };

  std::vector<Slot> slots;
  std::map<BufferId, int> slot_of;
  std::map<BufferId, int64_t> weight_offsets;
  int64_t weight_bytes = 0;
  int cell_count = 0;
};

/// A buffer lives from the first step that points to it to the last, through any view.
MemoryPlan plan_memory(const Plan& plan);

/// The function of the runtime's `Frame` that finds a buffer, and its argument.
std::pair<std::string_view, int64_t> find_place(BufferId id, const Plan& plan,
                                                const MemoryPlan& memory);

}  // namespace ingot
