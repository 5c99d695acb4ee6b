#pragma once

#include "targets/device_profile.h"

namespace ingot {

/// The first GPU of this machine, as its driver describes it. Of the `known` profiles, one that has
/// its instruction set and its multiprocessors gives the peaks, and the first gives all else.
DeviceProfile this_gpu(const std::vector<DeviceProfile>& known);

}  // namespace ingot
