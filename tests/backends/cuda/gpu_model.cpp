#include "tests/backends/cuda/gpu_model.h"

#include <random>

#include "compiler/verify.h"
#include "targets/targets.h"

namespace ingot::gpu {

DeviceProfile small_h100() {
  const char* const card = std::getenv("INGOT_TEST_CARD");
  DeviceProfile profile = find_target(card ? card : "nvidia-h100");
  // The driver translates an earlier card's PTX. A later card's choices are built for the H100.
  if (profile.instruction_set.starts_with("sm_1")) profile.instruction_set = "sm_90";
  profile.workers = 12;
  return profile;
}

Build::Build(const Graph& graph, const DeviceProfile& profile) {
  const fs::path target = folder.path() / "profile.yaml";
  write_file(target, to_yaml(profile));
  compile(graph,
          {.target = target.string(), .output = artifact(), .allow_tf32 = profile.uses_tf32});
}

NamedTensors random_inputs(const Graph& graph, const Sizes& sizes, unsigned seed) {
  std::minstd_rand random(seed);
  NamedTensors inputs;
  for (const auto& [name, input] : graph.inputs()) {
    Tensor values(DType::f32, evaluate(input.shape(), sizes));
    for (float& value : values.values<float>()) value = static_cast<float>(random() % 65) / 8 - 4;
    if (!is_float(input.dtype())) values = values.cast(DType::i32);
    inputs.emplace(name, values.cast(input.dtype()));
  }
  return inputs;
}

Tensors::Tensors(const Session& session, NamedTensors inputs, int shift)
    : session_(session), host_inputs_(std::move(inputs)) {
  for (const Manifest::Input& input : session.manifest().inputs) {
    const Tensor& tensor = host_inputs_.at(input.port.name);
    inputs_.push_back({upload(tensor, shift), tensor.rank(), tensor.shape().data()});
  }
  std::vector<ingot_shape> shapes(session.manifest().outputs.size());
  session.call(session.api().output_shapes, inputs_.data(), shapes.data());
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Port& port = session.manifest().outputs[i];
    Tensor blank(port.type.dtype, {shapes[i].dims, shapes[i].dims + shapes[i].rank});
    std::ranges::fill(blank.bytes(), std::byte{0xff});
    outputs_.push_back({upload(blank, shift), blank.bytes().size()});
    blank_outputs_.emplace(port.name, blank);
  }
}

void* Tensors::upload(const Tensor& tensor, int shift) {
  const size_t lead = shift * size_of(tensor.dtype()), bytes = tensor.bytes().size();
  void* memory = nullptr;
  session_.call(session_.tools().allocate, lead + bytes, &memory);
  memory_.emplace_back(memory, [&session = session_](void* block) {
    session.tools().release(session.context(), block);
  });
  void* data = static_cast<char*>(memory) + lead;
  session_.call(session_.tools().copy, data, tensor.bytes().data(), bytes);
  return data;
}

NamedTensors Tensors::read_outputs() const {
  session_.call(session_.api().wait);
  NamedTensors tensors;
  for (size_t i = 0; const Port& port : session_.manifest().outputs) {
    Tensor tensor(port.type.dtype, blank_outputs_.at(port.name).shape());
    const ingot_output& output = outputs_[i++];
    session_.call(session_.tools().copy, tensor.bytes().data(), output.data, output.capacity);
    tensors.emplace(port.name, tensor);
  }
  return tensors;
}

}  // namespace ingot::gpu
