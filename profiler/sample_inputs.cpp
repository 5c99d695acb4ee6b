#include "profiler/sample_inputs.h"

#include <random>

namespace ingot {
namespace {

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
  } else if (!is_float(type.dtype) ||
             lower_case(input.port.name).find("mask") != std::string::npos) {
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

NamedTensors sample_inputs(const Manifest& manifest, const Sizes& sizes) {
  std::mt19937 random;
  NamedTensors inputs;
  for (const Manifest::Input& input : manifest.inputs)
    inputs.emplace(input.port.name, sample_input(input, sizes, random));
  return inputs;
}

}  // namespace ingot
