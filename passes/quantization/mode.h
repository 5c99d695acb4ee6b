#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ingot {

/// How a compile narrows a float model; see docs/quantization.md.
enum class Quantization : uint8_t { f16, int8, int4, fp8 };

std::string to_string(Quantization mode);
std::optional<Quantization> parse_quantization(std::string_view name);

}  // namespace ingot
