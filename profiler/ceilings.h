#pragma once

#include "artifact/build/cache.h"
#include "targets/device_profile.h"

namespace ingot {

/// The profile with `peak` set to what one core of this machine reaches with the profile's
/// instruction set and toolchain. Takes a few seconds; throws for a GPU's profile.
DeviceProfile with_measured_peak(DeviceProfile profile);

/// The same, but each processor, instruction set and toolchain is measured only once.
DeviceProfile with_cached_peak(DeviceProfile profile,
                               const fs::path& folder = user_cache_folder() / "ceilings");

}  // namespace ingot
