#include "compiler/verify.h"

#include "backends/artifact/manifest.h"

namespace ingot {
namespace {

DType lowest_precision(const Graph& graph, const Manifest& manifest) {
  std::set<DType> types{manifest.precision.value_or(DType::f32)};
  for (const Value node : graph.nodes()) types.insert(node.dtype());
  if (types.contains(DType::bf16)) return DType::bf16;
  return types.contains(DType::f16) || manifest.target.uses_tf32 ? DType::f16 : DType::f32;
}

}  // namespace

std::vector<OutputCheck> verify(const Graph& graph, const Artifact& artifact,
                                const NamedTensors& inputs, const LoadOptions& options) {
  const Manifest manifest = read_manifest(artifact.folder());
  for (const NamedValue& wanted : graph.inputs()) {
    if (std::ranges::none_of(manifest.inputs,
                             [&](const auto& input) { return input.port.name == wanted.name; }))
      fail("{} is of another model: it has no input {}", artifact.folder().string(),
           in_quotes(wanted.name));
  }
  const NamedTensors got = artifact.load(options).run(inputs);
  const NamedTensors want = evaluate_reference(graph, inputs);
  const DType precision = lowest_precision(graph, manifest);
  std::vector<OutputCheck> checks;
  for (const auto& [name, value] : graph.outputs()) {
    checks.push_back(got.contains(name)
                         ? compare_output(name, got.at(name), want.at(name), precision)
                         : OutputCheck{name, false, "the artifact has no such output"});
  }
  return checks;
}

}  // namespace ingot
