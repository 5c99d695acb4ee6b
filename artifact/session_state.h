// A context's state as host tensors, by the names of their inputs.
#pragma once

#include "artifact/session.h"

namespace ingot {

NamedTensors get_state(const Session& session);
/// Other tensors may be among them.
void set_state(const Session& session, const NamedTensors& tensors);
/// What the last run would have made the state, by the names of the outputs.
NamedTensors next_state(const Session& session);

}  // namespace ingot
