#include "compiler/verify.h"

#include "compiler/lowest_precision.h"
#include "frontends/outputs.h"

namespace ingot {

std::vector<OutputCheck> verify(const Graph& model, const Artifact& artifact,
                                const NamedTensors& inputs, const LoadOptions& options) {
  const Manifest manifest = read_manifest(artifact.folder());
  Graph graph = model;
  select_outputs(graph, manifest.keep, manifest.last);
  for (const NamedValue& wanted : graph.inputs()) {
    if (std::ranges::none_of(manifest.inputs,
                             [&](const auto& input) { return input.port.name == wanted.name; }))
      fail("{} is of another model: it has no input {}", artifact.folder().string(),
           in_quotes(wanted.name));
  }
  LoadOptions as_the_reference = options;
  as_the_reference.seed = 0;
  const NamedTensors got = artifact.load(as_the_reference).run(inputs);
  const NamedTensors want = evaluate_reference(graph, inputs);
  const auto precisions = output_precisions(graph, arithmetic_of(manifest));
  std::vector<OutputCheck> checks;
  for (const auto& [name, value] : graph.outputs()) {
    checks.push_back(got.contains(name)
                         ? compare_output(name, got.at(name), want.at(name), precisions.at(name))
                         : OutputCheck{name, false, "the artifact has no such output"});
  }
  return checks;
}

}  // namespace ingot
