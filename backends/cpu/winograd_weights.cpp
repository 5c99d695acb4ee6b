#include "backends/cpu/winograd_weights.h"

#include "backends/cpu/kernels/winograd_points.h"

namespace ingot::cpu {
namespace {

/// For each point along one axis, what each tap adds to it: the taps as a polynomial, evaluated
/// there and divided by the point's distances to the others.
std::vector<std::vector<double>> tap_shares(int outputs) {
  if (outputs == 1) return {{1}};
  constexpr double near = rt::winograd_near, far = rt::winograd_far;
  const std::vector<double> points =
      outputs == 2 ? std::vector<double>{0, 1, -1} : std::vector<double>{0, near, -near, far, -far};
  std::vector<std::vector<double>> shares;
  for (const double point : points) {
    double scale = 1;
    for (const double other : points) scale /= other == point ? 1 : point - other;
    shares.push_back({scale, scale * point, scale * point * point});
  }
  shares.push_back({0, 0, 1});  // At infinity.
  return shares;
}

}  // namespace

Recipe winograd_weights(const Recipe& weights, int height, int width) {
  std::vector<double> shares;
  for (const std::vector<double>& row_shares : tap_shares(height)) {
    for (const std::vector<double>& column_shares : tap_shares(width)) {
      for (const double row_share : row_shares) {
        for (const double column_share : column_shares) shares.push_back(row_share * column_share);
      }
    }
  }
  const int64_t taps = weights.shape()[0], inputs = weights.shape()[1],
                points = std::ssize(shares) / taps;
  const Recipe transform =
      Recipe(Tensor::of({points, taps}, shares)).broadcast_to({inputs, points, taps});
  return Recipe::multiply(transform, weights.transposed({1, 0, 2}), DType::f32)
      .transposed({1, 0, 2});
}

}  // namespace ingot::cpu
