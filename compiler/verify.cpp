#include "compiler/verify.h"

#include "artifact/whole_function.h"
#include "compiler/lowest_precision.h"
#include "compiler/verify_quantized.h"

namespace ingot {

Verification verify_in_full(const Graph& model, const Artifact& artifact,
                            const NamedTensors& inputs, const LoadOptions& options,
                            const fs::path& calibration) {
  const Manifest manifest = read_manifest(artifact.folder(), options.max_variant);
  Graph graph = model;
  choose_as_compiled(graph, manifest);
  for (const NamedValue& wanted : graph.inputs()) {
    if (std::ranges::none_of(manifest.inputs,
                             [&](const auto& input) { return input.port.name == wanted.name; }))
      fail("{} is of another model: it has no input {}", artifact.folder().string(),
           in_quotes(wanted.name));
  }
  LoadOptions as_the_reference = options;
  as_the_reference.seed = 0;
  if (manifest.quantize)
    return verify_quantized(graph, artifact, inputs, as_the_reference, calibration);
  const NamedTensors got = run_whole(artifact.folder(), inputs, as_the_reference);
  const NamedTensors want = evaluate_reference(graph, inputs);
  const auto precisions = output_precisions(graph, arithmetic_of(manifest));
  std::vector<OutputCheck> checks;
  for (const auto& [name, value] : graph.outputs()) {
    checks.push_back(got.contains(name)
                         ? compare_output(name, got.at(name), want.at(name), precisions.at(name))
                         : OutputCheck{name, false, "the artifact has no such output"});
  }
  if (!std::ranges::all_of(checks, &OutputCheck::passed) && rounds_activations(graph))
    return verify_quantized(graph, artifact, inputs, as_the_reference);
  return {checks};
}

std::vector<OutputCheck> verify(const Graph& model, const Artifact& artifact,
                                const NamedTensors& inputs, const LoadOptions& options) {
  return verify_in_full(model, artifact, inputs, options).checks;
}

}  // namespace ingot
