#include "ops/weight_rounding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace ingot {
namespace {

struct FormatTraits {
  std::string_view name;
  int bits;
  DType codes, scales;
  int zero;
  float least, most;
};

const FormatTraits& traits_of(CodeFormat format) {
  static constexpr std::array<FormatTraits, 4> all{{
      {"int4", 4, DType::u8, DType::bf16, 8, -8, 7},
      {"int7", 7, DType::u8, DType::bf16, 64, -63, 63},
      {"int8", 8, DType::u8, DType::f32, 128, -127, 127},
      {"fp8", 8, DType::f8, DType::f32, 0, -largest_float8, largest_float8},
  }};
  return all.at(static_cast<size_t>(format));
}

/// Adding this pushes the fraction out of an f32, which rounds without a call.
float nearest_integer(float x, float least, float most) {
  constexpr float shift = 0x1.8p23F;
  return (std::min(std::max(x, least), most) + shift) - shift;
}

float at_least_normal(float scale) {
  return std::abs(scale) < std::numeric_limits<float>::min() ? std::numeric_limits<float>::min()
                                                             : scale;
}

/// With so few levels it pays to clip the extreme, which takes the longer side of the range.
float best_int4_scale(std::span<const float> weights, float extreme) {
  float best = 0, least_error = INFINITY;
  for (const float steps : {8.0F, 7.5F, 7.0F, 8.5F, 9.0F}) {
    const float scale = widen(to_bfloat16(at_least_normal(-extreme / steps)));
    float error = 0;
    for (const float weight : weights) {
      const float off = weight / scale - nearest_integer(weight / scale, -8, 7);
      error += off * off;
    }
    if (error /= steps * steps; best == 0 || error < least_error) {
      best = scale;
      least_error = error;
    }
  }
  return best;
}

float int7_scale(std::span<const float> weights, float extreme) {
  std::array<double, 2> squares{};
  for (int64_t i = 0; const double weight : weights) squares.at(lane_of(i++)) += weight * weight;
  const double least = std::max<double>(std::abs(extreme) / traits_of(CodeFormat::int7).most,
                                        std::sqrt(std::ranges::max(squares)) / weight_norm_limit);
  const float exact = at_least_normal(static_cast<float>(least));
  BFloat16 scale = to_bfloat16(exact);
  if (widen(scale) < exact) ++scale.bits;
  return widen(scale);
}

}  // namespace

std::string to_string(CodeFormat format) { return std::string(traits_of(format).name); }
int bits_of(CodeFormat format) { return traits_of(format).bits; }
DType code_type(CodeFormat format) { return traits_of(format).codes; }
DType scale_type(CodeFormat format) { return traits_of(format).scales; }
int zero_code(CodeFormat format) { return traits_of(format).zero; }

float choose_scale(CodeFormat format, std::span<const float> weights) {
  float extreme = 0;
  for (const float weight : weights)
    extreme = std::abs(weight) > std::abs(extreme) ? weight : extreme;
  if (format == CodeFormat::int4) return best_int4_scale(weights, extreme);
  if (format == CodeFormat::int7) return int7_scale(weights, extreme);
  return at_least_normal(std::abs(extreme) / traits_of(format).most);
}

float nearest_step(CodeFormat format, float steps) {
  if (format == CodeFormat::fp8) return widen(to_float8(steps));
  return nearest_integer(steps, traits_of(format).least, traits_of(format).most);
}

Tensor choose_scales(CodeFormat format, const Tensor& rows) {
  Tensor scales(DType::f32, {rows.shape()[0]});
  const int64_t length = rows.shape()[1];
  for (int64_t row = 0; float& scale : scales.values<float>())
    scale = choose_scale(format, rows.values<float>().subspan(row++ * length, length));
  return scales.cast(scale_type(format));
}

Tensor round_to_codes(CodeFormat format, const Tensor& weights, const Tensor& scales) {
  const FormatTraits traits = traits_of(format);
  const Tensor wide = scales.cast(DType::f32);
  Tensor codes(traits.codes, weights.shape());
  std::ranges::transform(weights.values<float>(), wide.values<float>(), codes.bytes().begin(),
                         [&](float weight, float scale) {
                           if (format == CodeFormat::fp8)
                             return std::byte{to_float8(weight / scale).bits};
                           const float steps =
                               nearest_integer(weight / scale, traits.least, traits.most);
                           return static_cast<std::byte>(static_cast<int>(steps) + traits.zero);
                         });
  return codes;
}

}  // namespace ingot
