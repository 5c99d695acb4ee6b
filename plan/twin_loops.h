#pragma once

#include "plan/plan.h"

namespace ingot {

/// Two loops in a row that do equal work and need nothing of each other, as the directions of a
/// recurrent layer do. They may run at once, where one turn is too short to share among threads.
struct TwinLoops {
  const Control *first_start, *first_end, *second_end;
  int first_step, last_step;
  Dim cycles;  ///< Of one turn on one core, roughly.
};

/// The steps must have their calls.
std::vector<TwinLoops> find_twin_loops(const Plan& plan);

}  // namespace ingot
