#include "artifact/model.h"

#include "artifact/bound_call.h"
#include "artifact/outside_run.h"
#include "artifact/session_state.h"

namespace ingot {

Model::Model(const fs::path& artifact, const LoadOptions& options) {
  const Manifest manifest = read_manifest(artifact, options.max_variant);
  variant_ = manifest.family.empty() ? manifest.target.name : manifest.target.variant;
  if (!runs_outside(manifest.target)) {
    session_ = std::make_shared<Session>(artifact, options);
    return;
  }
  if (!options.weights.empty() || !manifest.states.empty()) {
    fail("{} runs in a program of its own, which {}", artifact.string(),
         options.weights.empty() ? "keeps no state between calls"
                                 : "takes no other file of weights");
  }
  run_outside_ = [folder = fs::absolute(artifact), manifest, options](const NamedTensors& inputs) {
    return run_outside(folder, manifest, inputs, options);
  };
}

NamedTensors Model::run(const NamedTensors& inputs) {
  if (!session_) return run_outside_(inputs);
  refuse_values_for(session_->manifest().constant_inputs, inputs);
  for (const Manifest::Input& state : session_->manifest().state_inputs()) {
    if (inputs.contains(state.port.name))
      fail("input {} is a state, which a run takes from the one before; set_state replaces it",
           in_quotes(state.port.name));
  }
  const BoundCall call(*session_, inputs, BoundCall::State::kept);
  call.run();
  return call.outputs();
}

void Model::stop() {
  if (session_ && session_->manifest().has_flow) session_->api_2().stop(session_->context());
}

Model Model::session() const {
  Model other = *this;
  if (session_) other.session_ = std::make_shared<Session>(session_->sibling());
  return other;
}

bool Model::has_state() const { return session_ && !session_->manifest().states.empty(); }

void Model::reset() {
  if (has_state()) session_->api_3().reset(session_->context());
}

void Model::rewind(int64_t positions) {
  if (has_state())
    session_->call(session_->api_3().rewind, positions);
  else if (positions != 0)
    fail("the model has no state to rewind");
}

void Model::reserve(int64_t positions) {
  if (has_state()) session_->call(session_->api_3().reserve_state, positions);
}

int64_t Model::length() const {
  return has_state() ? session_->api_3().state_length(session_->context()) : 0;
}

NamedTensors Model::get_state() const {
  return has_state() ? ingot::get_state(*session_) : NamedTensors{};
}

void Model::set_state(const NamedTensors& state) {
  for (const auto& [name, tensor] : state) {
    const auto has_name = [&](const Manifest::Input& input) { return input.port.name == name; };
    if (!has_state() || std::ranges::none_of(session_->manifest().state_inputs(), has_name))
      fail("the model has no state {}", in_quotes(name));
  }
  if (has_state()) ingot::set_state(*session_, state);
}

}  // namespace ingot
