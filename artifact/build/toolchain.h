#pragma once

#include "targets/device_profile.h"

namespace ingot {

/// The same profile with Zig's compiler, if its own is a GCC for x86 or Arm that this machine
/// lacks, and Zig is at hand.
DeviceProfile with_installed_compiler(DeviceProfile profile);

}  // namespace ingot
