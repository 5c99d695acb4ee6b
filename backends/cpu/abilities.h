#pragma once

#include "backends/device_profile.h"
#include "backends/plan/abilities.h"

namespace ingot::cpu {

Abilities abilities(const DeviceProfile& profile);

}  // namespace ingot::cpu
