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

/// Shapes, NaNs and infinities must match exactly. In f32, so must integers, and a float passes if
/// |got - want| <= 1e-4 * (|want| + max|want|). In f16 (bf16), floats pass at a relative L2 error
/// of 5e-3 (4e-2) with none off by more than three times that share of max|want|, and 2% of the
/// integers may differ, since near-ties move an argmax. An exact value must have the same bits,
/// though any NaN will do for another.
OutputCheck compare_output(const std::string& name, const Tensor& got, const Tensor& want,
                           Precision precision);

}  // namespace ingot
