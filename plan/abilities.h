#pragma once

#include <functional>

#include "plan/plan.h"

namespace ingot {

/// What the planner may ask of a backend.
struct Abilities {
  TaskForms forms{};
  /// Whether this task, whose result has another axis innermost, beats one with a copy after it.
  std::function<bool(const Task&, const Plan&)> writes_turned{};
};

}  // namespace ingot
