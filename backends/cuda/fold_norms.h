#pragma once

#include "plan/plan.h"
#include "targets/device_profile.h"

namespace ingot::cuda {

/// Removes each norm that stands between products with weights in panels. The product before it
/// records the moments of its rows, and those after it read its input:
///
///     (g * (x - mean) * scale + b) W = (x V - mean * sum(V)) * scale + b W
///
/// where V is g W less the mean of each of its columns.
void fold_norms(Plan& plan, const DeviceProfile& profile);

}  // namespace ingot::cuda
