#include "backends/cuda/alternate_directions.h"

#include <ranges>

namespace ingot::cuda {
namespace {

/// Returns the direction of the first step.
bool alternate(std::vector<Step>& steps, bool next_runs_backwards) {
  for (Step& step : steps | std::views::reverse) {
    const bool is_product = std::holds_alternative<ProductTask>(step.task) ||
                            std::holds_alternative<ConvTask>(step.task);
    step.runs_backwards = step.parts.empty() ? is_product && !next_runs_backwards
                                             : alternate(step.parts, next_runs_backwards);
    next_runs_backwards = step.runs_backwards;
  }
  return next_runs_backwards;
}

}  // namespace

void alternate_directions(Plan& plan) { alternate(plan.steps, false); }

}  // namespace ingot::cuda
