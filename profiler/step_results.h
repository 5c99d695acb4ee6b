#pragma once

#include <functional>

#include "artifact/manifest.h"
#include "artifact/model.h"

namespace ingot {

/// Takes a step's number and its result. Returns whether to go on.
using StepVisitor = std::function<bool(int step, const Tensor& result)>;

/// Runs an artifact one step at a time, on its device or in its emulator.
void visit_step_results(const Artifact& artifact, const NamedTensors& inputs,
                        const LoadOptions& options, const StepVisitor& visit);

/// As in "step 3, kernel addmm_relu_2, of the nodes 'fc1', 'act'".
std::string step_label(const Manifest& manifest, int step);

}  // namespace ingot
