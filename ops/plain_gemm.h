#pragma once

#include "ops/gemm.h"

namespace ingot {

/// A[..., M, K] x B[..., K, N] in integers, which wrap, or in f64; the leading dims broadcast. It
/// is no `Gemm`, so that the passes for the fast products leave it alone.
struct PlainGemm {
  static constexpr std::string_view name = "plain_gemm";

  Epilogue epilogue{};

  Validity validate(Operands in) const;
  Type infer(Operands in) const { return Gemm{}.infer(in); }
  DimMap extract_dims(Operands in) const { return Gemm{}.extract_dims(in); }
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
