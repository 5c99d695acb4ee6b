#pragma once

#include "ops/gemm.h"

namespace ingot {

/// A[..., M, K] x B[..., K, N] in integers, which wrap; the leading dims broadcast. It is no
/// `Gemm`, so that the passes for products of floats leave it alone.
struct IntegerGemm {
  static constexpr std::string_view name = "integer_gemm";

  Epilogue epilogue{};

  Validity validate(Operands in) const;
  Type infer(Operands in) const { return Gemm{}.infer(in); }
  DimMap extract_dims(Operands in) const { return Gemm{}.extract_dims(in); }
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
