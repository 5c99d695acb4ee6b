#include "backends/cuda/step_search.h"

#include <algorithm>

namespace ingot::cuda {
namespace {

std::vector<Step*> steps_with(const std::function<bool(const Task&)>& is_wanted, Plan& plan) {
  std::vector<Step*> found;
  for (Step& step : plan.steps) {
    if (is_wanted(step.task) || std::ranges::any_of(step.earlier_tasks, is_wanted))
      found.push_back(&step);
  }
  return found;
}

}  // namespace

bool reads(const Task& task, BufferId buffer) {
  return std::ranges::count(inputs_of(task), buffer, &Access::buffer) > 0;
}

std::vector<Step*> readers_of(BufferId buffer, Plan& plan) {
  return steps_with([&](const Task& task) { return reads(task, buffer); }, plan);
}

std::vector<Step*> writers_of(BufferId buffer, Plan& plan) {
  return steps_with([&](const Task& task) { return output_of(task).buffer == buffer; }, plan);
}

void credit(const std::vector<Step*>& heirs, const Step& removed) {
  for (Step* step : heirs) {
    if (!step->earlier_tasks.empty()) continue;
    const Cost cost = task_cost(step->task);
    step->flops = cost.flops, step->bytes = cost.bytes;
  }
  Step& heir = *heirs.front();
  heir.operations.insert(heir.operations.begin(), removed.operations.front());
  for (const std::string& origin : removed.origins) {
    if (std::ranges::count(heir.origins, origin) == 0) heir.origins.push_back(origin);
  }
}

void remove_steps(Plan& plan, const std::function<bool(const Step&)>& hands_over) {
  if (plan.has_flow() || !plan.states.empty()) return;
  for (auto step = plan.steps.begin(); step != plan.steps.end();)
    step = step->controls.empty() && hands_over(*step) ? plan.steps.erase(step) : step + 1;
}

}  // namespace ingot::cuda
