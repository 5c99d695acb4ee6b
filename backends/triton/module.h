// The Triton backend's artifact: a Python module and its weights, in place of a library.
#pragma once

#include "backends/emitted.h"
#include "targets/device_profile.h"

namespace ingot::triton {

inline constexpr std::string_view runner_script = "ingot_run.py";
inline std::string module_file(const std::string& name) { return name + ".py"; }

/// Its tree holds the module and the runner. Throws if a step has no kernel, naming all such.
Emitted emit_module(Plan plan, const DeviceProfile& profile, const std::string& name);

}  // namespace ingot::triton
