#pragma once

#include "plan/plan.h"

namespace ingot::cuda {

/// Removes the maps of one tensor that their readers can compute as they load: conversions, and
/// whatever only a reduction reads. A launch costs more than they do.
void inline_maps(Plan& plan);

}  // namespace ingot::cuda
