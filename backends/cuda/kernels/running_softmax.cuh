#pragma once

#include "backends/cuda/kernels/functions.cuh"

namespace ingot::rt {

/// Of the scores that one query has met: the highest, and the sum of exp(score - highest).
struct RunningSoftmax {
  float highest = -infinity, total = 0;

  /// exp(score - highest), but 0 while all scores are -infinity. The difference comes first, since
  /// a mask of -3e38 would overflow in the product.
  INGOT_DEVICE float weight(float score) const {
    return fast_exp2((score - (highest == -infinity ? 0 : highest)) * log2_e);
  }

  /// Returns the factor that brings earlier weights to the new scale.
  INGOT_DEVICE float raise(float score) {
    const float earlier = highest;
    highest = scalar::maximum(highest, score);
    total *= weight(earlier);
    return weight(earlier);
  }
};

}  // namespace ingot::rt
