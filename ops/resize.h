#pragma once

#include "ops/interpolation.h"

namespace ingot {

/// All of ONNX's ways to resize.
struct Resampling {
  /// From a position of the result to a coordinate of the input.
  enum class Mapping : uint8_t {
    half_pixel,
    half_pixel_symmetric,
    pytorch_half_pixel,
    align_corners,
    asymmetric,
    tf_half_pixel_for_nn,
    crop
  };
  enum class Rounding : uint8_t { half_down, half_up, floor, ceil };

  struct Axis {
    int axis;
    Dim size;
    std::optional<Value> scale{};  ///< f32. By default the ratio of the sizes.
    Value crop_start{}, crop_end{};
  };

  Interpolation mode;
  Mapping mapping;
  Rounding rounding = Rounding::floor;
  double cubic_a = -0.75;
  bool excludes_outside = false, antialias = false;
  double outside_crop = 0;
};

Value resample(Value x, const std::vector<Resampling::Axis>& axes, const Resampling& how);

}  // namespace ingot
