#pragma once

#include "artifact/manifest.h"
#include "graph/interpreter.h"

namespace ingot {

/// The sizes that these inputs give the dynamic dimensions.
Sizes sizes_of(const Manifest& manifest, const NamedTensors& inputs);

/// Seeded inputs. Floats are standard normal, indices are in range, and masks are ones.
NamedTensors sample_inputs(const Manifest& manifest, const Sizes& sizes);

}  // namespace ingot
