#pragma once

#include "ops/gemm.h"

namespace ingot {

/// A[..., K] x B[K, N] where all of B fits in registers. A's leading dims fold into M.
struct GemmRrrSmallNk {
  static constexpr std::string_view name = "gemm_rrr_small_nk";
  static constexpr int64_t max_k = 16, max_n = 8;
  static constexpr bool needs_search = false;

  Epilogue epilogue{};

  static Validity is_valid_shape(const Shape& a, const Shape& b);

  static Validity validate(Operands in);
  static Type infer(Operands in) { return Gemm{}.infer(in); }
  static DimMap extract_dims(Operands in) { return Gemm{}.extract_dims(in); }
  static Tensor evaluate(Tensors in) { return Gemm{}.evaluate(in); }
};

}  // namespace ingot
