// For the rewrites that hand the work of a step to the steps around it.
#pragma once

#include "plan/plan.h"

namespace ingot::cuda {

bool reads(const Task& task, BufferId buffer);
std::vector<Step*> readers_of(BufferId buffer, Plan& plan);
std::vector<Step*> writers_of(BufferId buffer, Plan& plan);

/// For the reports: counts the work of the heirs anew, and names the removed step in the first.
void credit(const std::vector<Step*>& heirs, const Step& removed);

/// Removes each step for which `hands_over` returns true. Its readers may read its inputs instead.
/// So a plan with loops or states, which write their buffers again, stays as it is.
void remove_steps(Plan& plan, const std::function<bool(const Step&)>& hands_over);

}  // namespace ingot::cuda
