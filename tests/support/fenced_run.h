#pragma once

#include "artifact/session.h"

namespace ingot::test {

/// Where a run's tensors lie. On a CPU, a guard is a page that cannot be touched; a GPU has none,
/// and is left to compute-sanitizer. On the other sides lies poison: a NaN in every float type.
enum class Placement : uint8_t { after_guard, before_guard, misaligned };

/// Runs the model through its C interface. Throws if it writes outside an output.
NamedTensors run_fenced(const Session& session, const NamedTensors& inputs, Placement placement);

}  // namespace ingot::test
