#pragma once

#include "targets/device_profile.h"

namespace ingot {

/// `host`, then the profiles in targets/profiles/.
std::vector<std::string> builtin_targets();

/// The profile that a built-in name or the path of a YAML file stands for.
DeviceProfile find_target(const std::string& target);

}  // namespace ingot
