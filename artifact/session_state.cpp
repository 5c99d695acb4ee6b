#include "artifact/session_state.h"

namespace ingot {

static Tensor tensor_for(const Port& port, const ingot_shape& shape) {
  return {port.type.dtype, Extents(shape.dims, shape.dims + shape.rank)};
}

NamedTensors get_state(const Session& session) {
  const auto ports = session.manifest().state_inputs();
  if (ports.empty()) return {};
  std::vector<ingot_shape> shapes(ports.size());
  session.call(session.api_3().state_shapes, shapes.data());
  NamedTensors tensors;
  std::vector<ingot_output> places;
  for (size_t i = 0; i < ports.size(); ++i) {
    Tensor& tensor = tensors[ports[i].port.name] = tensor_for(ports[i].port, shapes[i]);
    places.push_back({tensor.bytes().data(), tensor.bytes().size()});
  }
  session.call(session.api_3().get_state, places.data());
  return tensors;
}

void set_state(const Session& session, const NamedTensors& tensors) {
  std::vector<ingot_input> states;
  for (const Manifest::Input& input : session.manifest().state_inputs()) {
    if (!tensors.contains(input.port.name)) {
      states.push_back({nullptr, -1, nullptr});
      continue;
    }
    const Tensor& tensor = find_input(tensors, input.port);
    states.push_back({tensor.bytes().data(), tensor.rank(), tensor.shape().data()});
  }
  if (!states.empty()) session.call(session.api_3().set_state, states.data());
}

NamedTensors next_state(const Session& session) {
  NamedTensors tensors;
  for (int32_t i = 0; const Port& port : session.manifest().state_outputs()) {
    ingot_shape shape;
    session.call(session.tools().next_state, i, &shape, nullptr);
    Tensor& tensor = tensors[port.name] = tensor_for(port, shape);
    session.call(session.tools().next_state, i++, &shape, tensor.bytes().data());
  }
  return tensors;
}

}  // namespace ingot
