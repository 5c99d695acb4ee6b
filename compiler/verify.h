#pragma once

#include <vector>

#include "artifact/model.h"
#include "profiler/tolerance.h"

namespace ingot {

/// Runs the artifact, and the graph as it is on the float64 reference, and compares each output
/// at the lowest precision that it depends on in either.
std::vector<OutputCheck> verify(const Graph& graph, const Artifact& artifact,
                                const NamedTensors& inputs, const LoadOptions& options = {});

/// After `verify` has failed: says in which kernel the difference starts, and at which nodes.
std::string locate_difference(const Graph& graph, const Artifact& artifact,
                              const NamedTensors& inputs, const LoadOptions& options = {});

}  // namespace ingot
