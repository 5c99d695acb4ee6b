#pragma once

#include "artifact/model.h"

namespace ingot {

/// Writes a replaceable artifact again with some other weights, and the same library. It starts no
/// compiler. If this throws, the output folder is as it was.
Artifact replace_weights(const Artifact& artifact, const NamedTensors& weights,
                         const fs::path& output);

/// The weights of a `.safetensors` or `.npz` file, or of a model with the artifact's structure.
NamedTensors load_weights(const Artifact& artifact, const fs::path& source);

}  // namespace ingot
