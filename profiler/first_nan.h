#pragma once

#include <optional>

#include "artifact/model.h"

namespace ingot {

/// Names the input or the first step that holds a NaN, if there is one.
std::optional<std::string> find_first_nan(const Artifact& artifact, const NamedTensors& inputs,
                                          const LoadOptions& options);

}  // namespace ingot
