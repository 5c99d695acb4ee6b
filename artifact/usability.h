#pragma once

#include "backends/backend.h"

namespace ingot {

/// What to install so that the runner starts; empty if nothing.
std::string missing_for_runner(const OutsideRunner& runner);

/// What this machine can do for a profile, and what it lacks, as in "compiles; runs emulated".
std::string usability(const DeviceProfile& profile);

}  // namespace ingot
