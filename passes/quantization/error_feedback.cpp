#include "passes/quantization/error_feedback.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>

namespace ingot {
namespace {

using Floats = Eigen::MatrixXf;

/// Entry (k, j) below the diagonal is the share of column j's error that column k takes on.
std::optional<Floats> error_shares(const Correlations& correlations) {
  // Eigen's order of summation follows the caches, and other machines must find the same codes.
  Eigen::setCpuCacheSizes(32 << 10, 512 << 10, 4 << 20);
  const int64_t width = correlations.width;
  const Eigen::Map<const Floats> sums(correlations.sums.data(), width, width);
  // With few rows most correlations are chance, so they count for less.
  const float damping =
      0.01F + 0.1F * static_cast<float>(width) / static_cast<float>(correlations.rows);
  // Reversed, so that each column is explained by those after it.
  Floats factor = sums.transpose().reverse();
  factor.diagonal().array() += damping * sums.diagonal().mean();
  if (Eigen::LLT<Eigen::Ref<Floats>>(factor).info() != Eigen::Success) return std::nullopt;
  const Eigen::VectorXf inverses = factor.diagonal().cwiseInverse();
  factor *= inverses.asDiagonal();
  if (!factor.allFinite()) return std::nullopt;
  return factor.reverse().transpose();
}

}  // namespace

void Correlations::add(const Tensor& inputs) {
  const Eigen::Map<const Floats> columns(inputs.values<float>().data(), width,
                                         inputs.size() / width);
  Eigen::Map<Floats>(sums.data(), width, width).selfadjointView<Eigen::Lower>().rankUpdate(columns);
  rows += columns.cols();
}

std::optional<RoundedRows> round_with_feedback(CodeFormat format, const Tensor& weights,
                                               const Correlations& correlations) {
  const std::optional<Floats> shares = error_shares(correlations);
  if (!shares) return std::nullopt;
  const int64_t rows = weights.shape()[0], width = weights.shape()[1],
                blocks = (width + code_block - 1) / code_block;
  const Eigen::Map<const Floats> given(weights.values<float>().data(), width, rows);
  Floats errors(width, rows);
  Tensor codes(DType::u8, weights.shape()), scales(DType::f32, {rows, blocks});
  for (int64_t first = 0; first < width; first += code_block) {
    const int64_t count = std::min(code_block, width - first);
    Floats wanted = given.middleRows(first, count);
    wanted.noalias() += shares->block(first, 0, count, first) * errors.topRows(first);
    for (int64_t row = 0; row < rows; ++row) {
      const std::span<float> block(wanted.col(row).data(), count);
      const float scale = choose_scale(format, block);
      scales.values<float>()[row * blocks + first / code_block] = scale;
      for (int64_t i = 0; i < count; ++i) {
        const float steps = nearest_step(format, block[i] / scale);
        codes.values<uint8_t>()[row * width + first + i] =
            static_cast<uint8_t>(static_cast<int>(steps) + zero_code(format));
        const float error = errors(first + i, row) = given(first + i, row) - steps * scale;
        for (int64_t later = i + 1; later < count; ++later)
          block[later] += (*shares)(first + later, first + i) * error;
      }
    }
  }
  return RoundedRows{codes, scales.cast(scale_type(format))};
}

}  // namespace ingot
