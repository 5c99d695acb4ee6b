#pragma once

#include <functional>

#include "plan/plan.h"

namespace ingot {

/// Makes one step of each projection that the backend `takes`. Returns whether there was any. Only
/// a model with state has them, since it runs a few rows at a time, and then steps cost more than
/// their arithmetic.
bool join_projections(Plan& plan, const std::function<bool(const Projection&)>& takes);

}  // namespace ingot
