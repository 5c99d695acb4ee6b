// What the layers' inputs hold on some samples.
#pragma once

#include <map>
#include <vector>

#include "passes/quantization/error_feedback.h"
#include "passes/quantization/narrowing.h"

namespace ingot {

struct Statistics {
  float least = 0, most = 0;
  std::vector<float> largest;  ///< The greatest size in each column.
  std::optional<Correlations> correlations;
};

/// By the ids of these values, from the reference. One that no sample reaches has none. Throws if
/// a value is not finite.
std::map<int, Statistics> calibrate(const Graph& graph, const std::vector<Value>& values,
                                    const std::set<int>& correlated, const Narrowing& narrowing);

}  // namespace ingot
