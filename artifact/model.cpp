#include "artifact/model.h"

#include "artifact/bound_call.h"
#include "artifact/outside_run.h"

namespace ingot {

Model::Model(const fs::path& artifact, const LoadOptions& options) {
  if (const Manifest manifest = read_manifest(artifact); runs_outside(manifest.target)) {
    if (!options.weights.empty())
      fail("{} runs in a program of its own, which takes no other file of weights",
           artifact.string());
    run_ = [folder = fs::absolute(artifact), manifest, options](const NamedTensors& inputs) {
      return run_outside(folder, manifest, inputs, options);
    };
    return;
  }
  const auto session = std::make_shared<Session>(artifact, options);
  if (session->manifest().has_flow)
    stop_ = [session] { session->api_2().stop(session->context()); };
  run_ = [session](const NamedTensors& inputs) {
    refuse_values_for(session->manifest().constant_inputs, inputs);
    const BoundCall call(*session, inputs);
    call.run();
    return call.outputs();
  };
}

}  // namespace ingot
