#include "ops/plain_gemm.h"

namespace ingot {

Validity PlainGemm::validate(Operands in) const {
  Validity validity = takes_operands(in, 2);
  if (!validity) return validity;
  validity
      .require(is_index(in[0].dtype) || in[0].dtype == DType::f64, "takes i32, i64 or f64, not {}",
               in[0])
      .require(in[1].dtype == in[0].dtype,
               "the operands differ in type: {} and {}; cast one of them", in[0], in[1]);
  return validity ? Gemm::is_valid_shape(in[0].shape, in[1].shape, Layout::rrr) : validity;
}

Tensor PlainGemm::evaluate(Tensors in) const {
  if (is_float(in[0].dtype())) return Gemm{}.evaluate(in);
  const Extents shape = ingot::evaluate(infer(std::vector{in[0].type(), in[1].type()}).shape, {});
  const int64_t m = shape[shape.size() - 2], n = shape.back(), k = in[0].shape().back();
  const std::vector<int64_t> from_a = matrix_numbers(in[0].shape(), shape),
                             from_b = matrix_numbers(in[1].shape(), shape);
  const std::vector<int64_t> a = in[0].to_vector<int64_t>(), b = in[1].to_vector<int64_t>();
  Tensor result(DType::i64, shape);
  const std::span<int64_t> sums = result.values<int64_t>();
  for (int64_t row = 0; row * n < result.size(); ++row) {
    for (int64_t term = 0; term < k; ++term) {
      const auto factor = static_cast<uint64_t>(a[(from_a[row / m] * m + row % m) * k + term]);
      const int64_t* others = &b[(from_b[row / m] * k + term) * n];
      for (int64_t j = 0; j < n; ++j)
        sums[row * n + j] = static_cast<int64_t>(sums[row * n + j] + factor * others[j]);
    }
  }
  return result.cast(in[0].dtype());
}

}  // namespace ingot
