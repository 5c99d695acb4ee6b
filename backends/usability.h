#pragma once

#include "backends/device_profile.h"

namespace ingot {

/// What this machine can do for a profile, and what it lacks, as in "compiles; runs emulated".
std::string usability(const DeviceProfile& profile);

}  // namespace ingot
