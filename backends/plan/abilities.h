#pragma once

#include <functional>

#include "backends/plan/plan.h"

namespace ingot {

/// The tasks that a backend takes beyond those that all do.
struct Abilities {
  /// Maps with batches, whose rows are the axis along which a transposed input runs.
  bool tiles_maps = false;
  /// Products of integers. Otherwise they are reductions.
  bool multiplies_integers = false;
  /// Products with A and B exchanged, where the result runs down its rows.
  bool turns_products = false;
  /// Whether this task, whose result has another axis innermost, beats one with a copy after it.
  std::function<bool(const Task&, const Plan&)> writes_turned{};
};

}  // namespace ingot
