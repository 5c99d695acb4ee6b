// How float weights become narrow codes: a run of them shares a scale, and each is rounded.
#pragma once

#include <span>
#include <string>

#include "graph/tensor.h"

namespace ingot {

/// These are a stored format, so the meaning of one never changes.
enum class CodeFormat : uint8_t {
  int4,  ///< u8 codes from 0 to 15 around 8.
  int7,  ///< u8 codes from 1 to 127 around 64, within the `weight_norm_limit`.
  int8,  ///< u8 codes from 1 to 255 around 128.
  fp8,
};

std::string to_string(CodeFormat format);

/// The terms that share one scale of the activations, and of the weights of `int4` and `int7`.
inline constexpr int64_t code_block = 32;

/// Processors without a dot product of bytes are fastest when they sum a block in two lanes of 16
/// bits. By Cauchy and Schwarz those cannot overflow while the terms of each, which `lane_of`
/// names, keep to these norms before they are rounded.
inline constexpr float weight_norm_limit = 138, activation_norm_limit = 228;
constexpr int lane_of(int64_t term) { return static_cast<int>(term / 2 % 2); }

int bits_of(CodeFormat format);
DType code_type(CodeFormat format);
DType scale_type(CodeFormat format);
/// The code that stands for 0.
int zero_code(CodeFormat format);

/// It is never 0, and `scale_type` holds it.
float choose_scale(CodeFormat format, std::span<const float> weights);
/// The nearest that a code stands for, in units of the scale.
float nearest_step(CodeFormat format, float steps);

/// One for each row of an f32 matrix.
Tensor choose_scales(CodeFormat format, const Tensor& rows);
/// The scales have the weights' shape.
Tensor round_to_codes(CodeFormat format, const Tensor& weights, const Tensor& scales);

}  // namespace ingot
