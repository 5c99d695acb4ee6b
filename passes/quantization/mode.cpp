#include "passes/quantization/mode.h"

#include <algorithm>
#include <array>

namespace ingot {
namespace {

constexpr std::array<std::string_view, 4> quantization_names{"f16", "int8", "int4", "fp8"};

}  // namespace

std::string to_string(Quantization mode) {
  return std::string(quantization_names.at(static_cast<size_t>(mode)));
}

std::optional<Quantization> parse_quantization(std::string_view name) {
  const auto* found = std::ranges::find(quantization_names, name);
  if (found == quantization_names.end()) return std::nullopt;
  return static_cast<Quantization>(found - quantization_names.begin());
}

}  // namespace ingot
