// What decides whether a measurement holds for another compile.
#pragma once

#include "plan/plan.h"
#include "targets/device_profile.h"

namespace ingot {

/// The chip, and the profile's `kernel_flags`. A profile's name is not part of it.
std::string device_key(const DeviceProfile& profile);

/// A hash of the kernels' source.
std::string kernels_key(const DeviceProfile& profile);

/// The dims, types, layouts and programs of a step that has candidates. Dynamic sizes are `?`, so
/// models that name them differently share their results.
std::string task_key(const Task& task, const Plan& plan);

}  // namespace ingot
