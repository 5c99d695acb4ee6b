#pragma once

#include "artifact/manifest.h"
#include "graph/interpreter.h"

namespace ingot {

/// The sizes that these inputs give the dynamic dimensions.
Sizes sizes_of(const Manifest& manifest, const NamedTensors& inputs);

/// Adds the sizes of a run that finds so many positions in the state. Unless they are given, inputs
/// of integers have one new position, and masks cover both.
Sizes with_state_length(const Manifest& manifest, Sizes given, int64_t length);

/// Seeded inputs. Floats are standard normal, indices are in range, and masks are ones.
NamedTensors sample_inputs(const Manifest& manifest, const Sizes& sizes);

}  // namespace ingot
