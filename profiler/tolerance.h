#pragma once

#include <optional>
#include <string>

#include "graph/tensor.h"

namespace ingot {

/// How one output compares with the reference.
struct OutputCheck {
  std::string name;
  bool passed = false;
  std::string detail;
};

/// The type that a value was computed in, or `exact` for casts, copies and gathers of exact ones.
using Precision = std::optional<DType>;
inline constexpr Precision exact = std::nullopt;

/// By the rule of runtime/tolerance.h. Types and shapes must match, and an exact value must have
/// the same bits, though any NaN will do for another.
OutputCheck compare_output(const std::string& name, const Tensor& got, const Tensor& want,
                           Precision precision);

}  // namespace ingot
