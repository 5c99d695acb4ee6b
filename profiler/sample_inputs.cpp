#include "profiler/sample_inputs.h"

#include <random>

namespace ingot {
namespace {

bool is_mask(const Port& port) { return lower_case(port.name).find("mask") != std::string::npos; }

Tensor sample_input(const Manifest::Input& input, const Sizes& sizes, std::mt19937& random) {
  const Type& type = input.port.type;
  Tensor values(DType::f32, evaluate(type.shape, sizes));
  if (input.pinned) {
    values = Tensor::of(values.shape(), *input.pinned);
  } else if (input.index_limit) {
    values = values.cast(DType::i64);
    std::uniform_int_distribution<int64_t> index(
        0, std::max<int64_t>(input.index_limit->evaluate(sizes), 1) - 1);
    std::ranges::generate(values.values<int64_t>(), [&] { return index(random); });
  } else if (type.dtype == DType::u8 && type.rank() > 2) {
    std::uniform_int_distribution<int> brightness(0, UINT8_MAX);
    std::ranges::generate(values.values<float>(),
                          [&] { return static_cast<float>(brightness(random)); });
  } else if (!is_float(type.dtype) || is_mask(input.port)) {
    std::ranges::fill(values.values<float>(), 1);
  } else {
    std::normal_distribution<float> normal;
    std::ranges::generate(values.values<float>(), [&] { return normal(random); });
  }
  return values.cast(type.dtype);
}

}  // namespace

Sizes sizes_of(const Manifest& manifest, const NamedTensors& inputs) {
  Sizes sizes;
  for (const auto& [port, index_limit, pinned] : manifest.inputs) {
    const Extents& shape = inputs.at(port.name).shape();
    for (size_t axis = 0; axis < std::min(shape.size(), port.type.shape.size()); ++axis) {
      if (const auto name = port.type.shape[axis].symbol_name()) sizes.emplace(*name, shape[axis]);
    }
  }
  return sizes;
}

Sizes with_state_length(const Manifest& manifest, Sizes given, int64_t length) {
  const auto set = [&](const Dim& size, int64_t value) {
    const std::optional<std::string> name = size.symbol_name();
    return name ? given.emplace(*name, value).first->second : size.value();
  };
  if (std::ranges::none_of(manifest.states,
                           [](const Manifest::State& state) { return state.axis.has_value(); }))
    fail("the model has no state that grows, so it has no length; {}use --dim",
         manifest.states.empty() ? "compile it with --state, or " : "");
  for (size_t i = 0; i < manifest.states.size(); ++i) {
    const Port& port = manifest.state_inputs()[i].port;
    if (const std::optional<int> axis = manifest.states[i].axis;
        axis && set(port.type.shape[*axis], length) != length)
      fail("--dim gives state {} another length than {}", in_quotes(port.name), length);
  }
  int64_t added = 1;
  for (size_t i = 0; i < manifest.states.size(); ++i) {
    const std::optional<int> axis = manifest.states[i].axis;
    if (!axis) continue;
    const Dim growth = manifest.state_outputs()[i].type.shape[*axis] -
                       manifest.state_inputs()[i].port.type.shape[*axis];
    if (growth.symbol_name()) added = set(growth, 1);
  }
  for (const bool masks : {false, true}) {
    for (const auto& [port, index_limit, pinned] : manifest.call_inputs()) {
      if (port.type.rank() < 2 || is_mask(port) != masks) continue;
      if (masks)
        set(port.type.shape.back(), length + added);
      else if (is_integer(port.type.dtype))
        added = set(port.type.shape.back(), 1);
    }
  }
  return given;
}

NamedTensors sample_inputs(const Manifest& manifest, const Sizes& sizes) {
  std::mt19937 random;
  NamedTensors inputs;
  for (const Manifest::Input& input : manifest.inputs)
    inputs.emplace(input.port.name, sample_input(input, sizes, random));
  return inputs;
}

}  // namespace ingot
