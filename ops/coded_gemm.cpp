#include "ops/coded_gemm.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "ops/gemm.h"

namespace ingot {
namespace {

/// In f32 and step for step as the kernels do, so that both round alike.
void round_block(std::span<double> block, bool limits_norm) {
  constexpr float most = INT8_MAX, least_extreme = 0x1p-100F;
  float extreme = least_extreme;
  for (const double x : block) {
    if (!std::isfinite(x)) {
      std::ranges::fill(block, std::numeric_limits<double>::quiet_NaN());
      return;
    }
    extreme = std::max(extreme, std::abs(static_cast<float>(x)));
  }
  float factor = most / extreme;
  const auto code = [&](double x) { return std::nearbyint(static_cast<float>(x) * factor); };
  if (limits_norm) {
    std::array<float, 2> squares{};  // Of integers, so the order of the sum does not matter.
    for (int64_t i = 0; const double x : block) squares.at(lane_of(i++)) += code(x) * code(x);
    factor *= std::min(activation_norm_limit / std::sqrt(std::ranges::max(squares)), 1.0F);
  }
  for (double& x : block) x = double{code(x)} / factor;
}

}  // namespace

Validity CodedGemm::validate(Operands in) const {
  if (in.size() != 3 && in.size() != 4) return takes_operands(in, 3);
  Validity validity = Dequantize{encoding}.validate(std::vector{in[1], in[2], in.back()});
  if (!validity) return validity;
  validity.require(computed_type(in[0].dtype) == DType::f32 && in[1].dtype == DType::u8 &&
                       in[1].rank() == 2 && encoding.block[0] == 1,
                   "takes floats, and rows of u8 codes, not {} and {}", in[0], in[1]);
  return validity ? Gemm::is_valid_shape(in[0].shape, in[1].shape, Layout::rcr) : validity;
}

Type CodedGemm::infer(Operands in) { return {DType::f32, Gemm{Layout::rcr}.infer(in).shape}; }

DimMap CodedGemm::extract_dims(Operands in) { return Gemm{Layout::rcr}.extract_dims(in); }

Tensor CodedGemm::evaluate(Tensors in) const {
  Tensor a = in[0];
  if (encoding.rounds_activations) {
    a = a.cast(DType::f32).cast(DType::f64);
    const int64_t k = a.shape().back();
    for (int64_t row = 0; row < a.size(); row += k) {
      for (int64_t first = 0; first < k; first += code_block)
        round_block(a.values<double>().subspan(row + first, std::min(code_block, k - first)),
                    encoding.bits == bits_of(CodeFormat::int7));
    }
  }
  const Recipe zeros = in.values.size() == 4
                           ? Recipe(in[3])
                           : Recipe(Tensor::of<int32_t>({}, {middle_code(encoding.bits)}))
                                 .broadcast_to(in[2].shape());
  const Tensor weights = CodedWeight{encoding, in[1], in[2], zeros}.decoded().evaluate();
  return Gemm{Layout::rcr}.evaluate({std::vector{a, weights}, {}});
}

}  // namespace ingot
