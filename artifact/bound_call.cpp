#include "artifact/bound_call.h"

#include "artifact/session_state.h"

namespace ingot {

static_assert(max_rank == INGOT_MAX_RANK);

static Extents extents_of(const ingot_shape& shape) {
  return {shape.dims, shape.dims + shape.rank};
}

BoundCall::BoundCall(const Session& session, const NamedTensors& inputs, State state)
    : session_(session), gives_state_(state == State::given && !session.manifest().states.empty()) {
  const Manifest& manifest = session.manifest();
  input_shapes_.reserve(manifest.inputs.size());
  for (const auto& [port, index_limit, pinned] : manifest.call_inputs()) {
    const Tensor& tensor = find_input(inputs, port);
    void* data = allocate(tensor.bytes().size());
    if (tensor.size() > 0)
      session.call(session.tools().copy, data, tensor.bytes().data(), tensor.bytes().size());
    inputs_.push_back({data, tensor.rank(), input_shapes_.emplace_back(tensor.shape()).data()});
  }
  if (gives_state_) {
    session.tools().hold_state(session.context());
    set_state(session, inputs);
    for (const Manifest::Input& input : manifest.state_inputs())
      input_shapes_.push_back(inputs.at(input.port.name).shape());
  }

  results_.resize(manifest.call_outputs().size());
  if (manifest.has_flow) return;
  std::vector<ingot_shape> shapes(results_.size());
  session.call(session.api().output_shapes, inputs_.data(), shapes.data());
  for (size_t i = 0; i < shapes.size(); ++i) {
    const size_t bytes =
        element_count(extents_of(shapes[i])) * size_of(manifest.outputs[i].type.dtype);
    outputs_.push_back({allocate(bytes), bytes});
    results_[i] = {outputs_.back().data, shapes[i]};
  }
}

void BoundCall::run() const {
  if (session_.manifest().has_flow)
    session_.call(session_.api_2().run_held, inputs_.data(), results_.data());
  else
    session_.call(session_.api().run, inputs_.data(), outputs_.data());
}

void BoundCall::run_watched(const Watcher& watcher) const {
  // No exception may pass through the library.
  std::exception_ptr failure;
  Watcher guarded = [&](int step, bool is_done) {
    try {
      if (!failure) watcher(step, is_done);
    } catch (...) {
      failure = std::current_exception();
      session_.api_2().stop(session_.context());
    }
  };
  const auto forward = [](void* user, int32_t step, bool is_done) {
    (*static_cast<Watcher*>(user))(step, is_done);
  };
  session_.tools().watch(session_.context(), forward, &guarded);
  try {
    run();
  } catch (const Error&) {
    if (!failure) failure = std::current_exception();
  }
  session_.tools().watch(session_.context(), nullptr, nullptr);
  if (failure) std::rethrow_exception(failure);
}

Sizes BoundCall::sizes() const {
  const Manifest& manifest = session_.manifest();
  Sizes sizes;
  for (size_t i = 0; i < input_shapes_.size(); ++i) {
    const Shape& shape = manifest.inputs[i].port.type.shape;
    for (size_t axis = 0; axis < std::min(shape.size(), input_shapes_[i].size()); ++axis) {
      if (const auto name = shape[axis].symbol_name()) sizes.emplace(*name, input_shapes_[i][axis]);
    }
  }
  if (!manifest.has_flow) return sizes;
  int32_t count = 0;
  const int64_t* late = session_.tools().late_sizes(session_.context(), &count);
  for (int i = 0; i < count; ++i) sizes[to_string(manifest.late_dims.at(i))] = late[i];
  return sizes;
}

ingot_output BoundCall::output_memory(size_t output) const {
  return output < outputs_.size()
             ? outputs_[output]
             : session_.tools().memory(session_.context(), true, static_cast<int32_t>(output));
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
  NamedTensors tensors = gives_state_ ? next_state(session_) : NamedTensors{};
  for (size_t i = 0; i < results_.size(); ++i) {
    const Port& port = session_.manifest().outputs[i];
    Tensor tensor(port.type.dtype, extents_of(results_[i].shape));
    if (tensor.size() > 0)
      session_.call(session_.tools().copy, tensor.bytes().data(), results_[i].data,
                    tensor.bytes().size());
    tensors.emplace(port.name, tensor);
  }
  return tensors;
}

}  // namespace ingot
