#pragma once

#include "plan/step_list.h"

namespace ingot {

/// Gives the values that a loop carries or stacks their buffers, and moves them from turn to turn.
class LoopPlanner {
 public:
  LoopPlanner(Value node, StepList& steps);

  /// Where a turn leaves one of the values that are stacked.
  Strided slot_of(size_t stacked) const;

  /// These take the places of the node's operands.
  void start(const Region& region, Places operands);
  void end(Places next);

  Strided place_of(Value loop_value) const;

  const LoopParts& parts() const { return parts_; }

 private:
  Control turn(Control::Kind kind, const Dim& guard, Dim LoopEnd::Size::* value,
               const Dim& counts) const;

  LoopParts parts_;
  StepList& steps_;
  std::vector<BufferId> carried_, stacks_;
  std::vector<Strided> read_;
};

}  // namespace ingot
