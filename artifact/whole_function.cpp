#include "artifact/whole_function.h"

#include "artifact/bound_call.h"
#include "artifact/outside_run.h"
#include "frontends/tensor_folder.h"

namespace ingot {

NamedTensors run_whole(const fs::path& artifact, const NamedTensors& inputs,
                       const LoadOptions& options) {
  const Manifest manifest = read_manifest(artifact, options.max_variant);
  if (manifest.states.empty()) return Model(artifact, options).run(inputs);
  if (runs_outside(manifest.target)) return run_outside(artifact, manifest, inputs, options);
  const Session session(artifact, options);
  const BoundCall call(session, inputs);
  call.run();
  return call.outputs();
}

NamedTensors read_whole_inputs(const fs::path& folder, const Manifest& manifest) {
  const auto states = manifest.state_inputs();
  const bool has_states = std::ranges::any_of(
      states, [&](const Manifest::Input& state) { return holds_tensor(folder, state.port.name); });
  std::vector<std::pair<std::string, DType>> wanted;
  for (const Manifest::Input& input : has_states ? manifest.inputs : manifest.call_inputs())
    wanted.emplace_back(input.port.name, input.port.type.dtype);
  NamedTensors inputs = read_tensor_folder(folder, wanted, manifest.constant_inputs);
  if (has_states || states.empty()) return inputs;
  Sizes sizes;
  for (const Manifest::Input& input : manifest.call_inputs()) {
    const Shape& shape = input.port.type.shape;
    const Tensor& tensor = inputs.at(input.port.name);
    if (tensor.rank() != std::ssize(shape))
      fail("input {} is {}, but the model takes {}", in_quotes(input.port.name), tensor.type(),
           input.port.type);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (const auto name = shape[axis].symbol_name()) sizes.emplace(*name, tensor.shape()[axis]);
    }
  }
  for (size_t i = 0; i < states.size(); ++i)
    inputs.emplace(states[i].port.name, Tensor(states[i].port.type.dtype,
                                               evaluate(manifest.states[i].first_shape, sizes)));
  return inputs;
}

}  // namespace ingot
