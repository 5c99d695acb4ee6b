#include "artifact/bound_call.h"

namespace ingot {

static_assert(max_rank == INGOT_MAX_RANK);

BoundCall::BoundCall(const Session& session, const NamedTensors& inputs) : session_(session) {
  const Manifest& manifest = session.manifest();
  input_shapes_.reserve(manifest.inputs.size());
  for (const auto& [port, index_limit, pinned] : manifest.inputs) {
    const Tensor& tensor = find_input(inputs, port);
    void* data = allocate(tensor.bytes().size());
    if (tensor.size() > 0)
      session.call(session.tools().copy, data, tensor.bytes().data(), tensor.bytes().size());
    inputs_.push_back({data, tensor.rank(), input_shapes_.emplace_back(tensor.shape()).data()});
  }

  std::vector<ingot_shape> shapes(manifest.outputs.size());
  session.call(session.api().output_shapes, inputs_.data(), shapes.data());
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Extents& shape =
        output_shapes_.emplace_back(shapes[i].dims, shapes[i].dims + shapes[i].rank);
    const size_t bytes = element_count(shape) * size_of(manifest.outputs[i].type.dtype);
    outputs_.push_back({allocate(bytes), bytes});
  }
}

void* BoundCall::allocate(size_t bytes) {
  if (bytes == 0) return nullptr;
  void* data = nullptr;
  session_.call(session_.tools().allocate, bytes, &data);
  memory_.emplace_back(data, [&session = session_](void* memory) {
    session.tools().release(session.context(), memory);
  });
  return data;
}

NamedTensors BoundCall::outputs() const {
  wait();
  NamedTensors tensors;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Port& port = session_.manifest().outputs[i];
    Tensor tensor(port.type.dtype, output_shapes_[i]);
    if (tensor.size() > 0)
      session_.call(session_.tools().copy, tensor.bytes().data(), outputs_[i].data,
                    outputs_[i].capacity);
    tensors.emplace(port.name, tensor);
  }
  return tensors;
}

}  // namespace ingot
