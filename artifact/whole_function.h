// A model as a function of all its inputs, those of its states too.
#pragma once

#include "artifact/manifest.h"
#include "artifact/model.h"

namespace ingot {

/// The outputs include those of the states.
NamedTensors run_whole(const fs::path& artifact, const NamedTensors& inputs,
                       const LoadOptions& options);

/// The inputs in a folder or an .npz file. States that it lacks are as they start.
NamedTensors read_whole_inputs(const fs::path& folder, const Manifest& manifest);

}  // namespace ingot
