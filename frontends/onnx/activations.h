// Formulas that several families of operators use.
#pragma once

#include <numbers>

#include "ops/elementwise_builders.h"

namespace ingot {

inline Value gelu_by_tanh(Value x) {
  // (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel for negative x.
  constexpr double scale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * sigmoid(x * (x * x * (0.044715 * scale) + scale));
}

inline Value hard_sigmoid(Value x, double alpha, double beta) {
  return clamp(x * alpha + beta, 0, 1);
}

}  // namespace ingot
