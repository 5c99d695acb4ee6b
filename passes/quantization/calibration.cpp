#include "passes/quantization/calibration.h"

#include <algorithm>
#include <cmath>

namespace ingot {

std::map<int, Statistics> calibrate(const Graph& graph, const std::vector<Value>& values,
                                    const std::set<int>& correlated, const Narrowing& narrowing) {
  std::map<int, Statistics> found;
  const auto observe = [&](Value node, const Tensor& result) {
    if (result.size() == 0 || std::ranges::count(values, node) == 0) return;
    const Tensor floats = result.cast(DType::f32);
    const size_t width = result.rank() == 0 ? 1 : result.shape().back();
    Statistics& statistics = found[node.id()];
    statistics.largest.resize(std::max(width, statistics.largest.size()));
    for (size_t column = 0; const float x : floats.values<float>()) {
      if (!std::isfinite(x)) fail("it makes the input of a layer {}", x);
      statistics.least = std::min(statistics.least, x);
      statistics.most = std::max(statistics.most, x);
      statistics.largest[column] = std::max(statistics.largest[column], std::abs(x));
      if (++column == width) column = 0;
    }
    if (!correlated.contains(node.id())) return;
    if (!statistics.correlations) statistics.correlations.emplace(width);
    statistics.correlations->add(floats);
  };
  narrowing.for_each_sample([&](const NamedTensors& inputs) {
    evaluate_observed(graph, inputs, observe);
    for (const auto& [name, input] : graph.inputs()) observe(input, inputs.at(name));
  });
  return found;
}

}  // namespace ingot
