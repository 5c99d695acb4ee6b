// Artifacts that ingot cannot load run in a program of their own: a library for another processor
// in its runner under an emulator, and a Triton module in Python.
#pragma once

#include "backends/artifact/manifest.h"
#include "backends/artifact/model.h"

namespace ingot {

bool runs_outside(const DeviceProfile& target);

/// Starts that program, with `arguments` beside the usual ones. The tensors pass through files.
NamedTensors run_outside(const fs::path& artifact, const Manifest& manifest,
                         const NamedTensors& inputs, const LoadOptions& options,
                         const std::vector<std::string>& arguments = {});

/// Throws unless this machine can time the target's code.
void require_real_device(const DeviceProfile& target);

}  // namespace ingot
