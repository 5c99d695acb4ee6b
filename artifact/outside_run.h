// Artifacts that ingot cannot load run in a program of their own: a library for another processor
// in its runner under an emulator, and a Triton module in Python.
#pragma once

#include "artifact/manifest.h"
#include "artifact/model.h"

namespace ingot {

/// Nothing if ingot loads such an artifact itself.
std::optional<OutsideRunner> outside_runner(const DeviceProfile& target,
                                            const std::string& name = "model");
inline bool runs_outside(const DeviceProfile& target) { return outside_runner(target).has_value(); }

/// Starts that program, with `arguments` beside the usual ones. The tensors pass through files.
NamedTensors run_outside(const fs::path& artifact, const Manifest& manifest,
                         const NamedTensors& inputs, const LoadOptions& options,
                         const std::vector<std::string>& arguments = {});

/// Throws unless this machine can time the target's code.
void require_real_device(const DeviceProfile& target);

}  // namespace ingot
