// Checks a model that rounds its activations. One rounding that goes the other way changes many
// later ones, so two right answers lie far apart. Each step is therefore compared with the
// reference on the values that the artifact itself gave to it.
#pragma once

#include "artifact/manifest.h"
#include "artifact/model.h"
#include "profiler/tolerance.h"

namespace ingot {

struct LayerError {
  std::string name;
  double error;  ///< Relative, in L2, on the float model's own input to the layer.
};

struct Verification {
  std::vector<OutputCheck> checks;
  std::vector<LayerError> layers{};  ///< Those that `--quantize` has narrowed, the worst first.
};

/// Whether its artifact is to be checked so, if the outputs differ.
bool rounds_activations(const Graph& model);

/// The model has the artifact's outputs. The details of the checks have the distance from it.
Verification verify_quantized(const Graph& model, const Artifact& artifact,
                              const NamedTensors& inputs, const LoadOptions& options,
                              const fs::path& calibration = {});

/// `verify`, which chooses the way. `calibration` is for samples that have moved.
Verification verify_in_full(const Graph& model, const Artifact& artifact,
                            const NamedTensors& inputs, const LoadOptions& options = {},
                            const fs::path& calibration = {});

}  // namespace ingot
