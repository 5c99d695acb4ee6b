// Rounds weights one column at a time, and lets the later columns make up for each error as far as
// the inputs that they meet are correlated (Frantar et al., "GPTQ", 2022).
#pragma once

#include <optional>
#include <vector>

#include "ops/weight_rounding.h"

namespace ingot {

/// The sums of the products of each two columns of a layer's inputs.
struct Correlations {
  explicit Correlations(size_t width) : width(static_cast<int64_t>(width)), sums(width * width) {}

  /// f32 rows of that width.
  void add(const Tensor& inputs);

  int64_t width, rows = 0;
  std::vector<float> sums;  ///< One triangle is filled in.
};

struct RoundedRows {
  Tensor codes, scales;  ///< There is a scale for each `code_block`.
};

/// Nothing if the correlations are of no use, as those of zeros are.
std::optional<RoundedRows> round_with_feedback(CodeFormat format, const Tensor& weights,
                                               const Correlations& correlations);

}  // namespace ingot
