#pragma once

#include "plan/plan.h"

namespace ingot::cuda {

/// Lets a product of large tiles take its rows in the opposite order to the step after it, which so
/// starts with what is still in the cache. Other steps only run forwards.
void alternate_directions(Plan& plan);

}  // namespace ingot::cuda
