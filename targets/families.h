// Targets that stand for all processors of an architecture.
#pragma once

#include "targets/device_profile.h"

namespace ingot {

std::vector<std::string> family_names();

/// The variants of a family, from the one that asks least of a processor. Of any other target, its
/// one profile.
std::vector<DeviceProfile> find_variants(const std::string& target);

/// Which of them a library takes here, up to the one that `cap` names, unless that is empty.
/// QEMU runs all of Arm's.
size_t choose_variant(const std::vector<DeviceProfile>& variants, const std::string& cap = "");

}  // namespace ingot
