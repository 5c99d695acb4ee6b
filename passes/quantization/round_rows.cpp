#include "passes/quantization/round_rows.h"

#include <algorithm>
#include <cmath>

#include "ops/constants.h"

namespace ingot {
namespace {

Recipe everywhere(float number, const Extents& shape) {
  return Recipe(Tensor::of<float>({}, {number})).broadcast_to(shape);
}

CodedWeight in_format(CodeFormat format, int64_t block, const Recipe& codes, const Recipe& scales) {
  return {{bits_of(format), {1, block}},
          codes,
          scales,
          everywhere(static_cast<float>(zero_code(format)), scales.shape())};
}

}  // namespace

CodedWeight round_rows(CodeFormat format, const Recipe& rows, const Graph& graph) {
  const int64_t count = rows.shape()[0], width = rows.shape()[1];
  const int64_t block = bits_of(format) < 8 ? code_block : width,
                blocks = ceil_div(width, block).value();
  const auto settled = [&](const Recipe& x) {
    return is_replaceable(x, graph) ? x : Recipe(x.evaluate());
  };
  const Recipe padded = settled(rows).padded(1, blocks * block).reshaped({count * blocks, block});
  const Recipe scales =
      settled(Recipe(Recipe::Scale{format}, scale_type(format), {count * blocks}, {padded}));
  const Recipe codes(Recipe::Round{format}, code_type(format), padded.shape(),
                     {padded, scales.viewed(padded.shape(), {1, 0})});
  return in_format(format, block, settled(codes.viewed(rows.shape(), {blocks * block, 1})),
                   scales.reshaped({count, blocks}));
}

CodedWeight round_rows(CodeFormat format, const Recipe& rows, const Correlations& correlations,
                       const Graph& graph) {
  const std::optional<RoundedRows> rounded =
      round_with_feedback(format, rows.evaluate(), correlations);
  return rounded ? in_format(format, code_block, rounded->codes, rounded->scales)
                 : round_rows(format, rows, graph);
}

std::optional<CodedWeight> rows_as_halves(const Recipe& rows) {
  constexpr float least_that_overflows = 65520;
  const std::optional<Recipe> within = rows.bounded({0, least_that_overflows});
  if (!within) return std::nullopt;
  return CodedWeight{
      {16, rows.shape()}, within->cast(DType::f16), everywhere(1, {1, 1}), everywhere(0, {1, 1})};
}

Tensor smoothing_factors(const Recipe& rows, const std::vector<float>& largest_inputs) {
  // A column that the samples leave near 0 may not always stay there.
  static constexpr float least_share = 1.0F / 64;
  const size_t width = largest_inputs.size();
  std::vector<float> largest_weights(width);
  size_t next = 0;
  rows.for_each_block([&](const Tensor& block) {
    for (const float weight : block.values<float>()) {
      float& largest = largest_weights[next++ % width];
      largest = std::max(largest, std::abs(weight));
    }
  });
  const auto relative = [](std::vector<float> sizes) {
    std::vector<float> sorted = sizes;
    std::ranges::sort(sorted);
    const float median = sorted[sorted.size() / 2];
    for (float& size : sizes)
      size =
          median > 0 ? std::clamp(size / median, least_share, 1 / (least_share * least_share)) : 1;
    return sizes;
  };
  Tensor factors(DType::f32, {static_cast<int64_t>(width)});
  std::ranges::transform(relative(largest_inputs), relative(largest_weights),
                         factors.values<float>().begin(),
                         [](float input, float weight) { return std::sqrt(input / weight); });
  return factors;
}

}  // namespace ingot
