#pragma once

#include "ops/gemm.h"

namespace ingot {

/// `alpha * (A x B) + beta * bias`, with the operands A, B and bias. The bias broadcasts to the
/// product. With beta = 0 it is not read, so its NaNs do not show.
struct Addmm {
  static constexpr std::string_view name = "addmm";

  Layout layout = Layout::rrr;
  double alpha = 1, beta = 1;
  Epilogue epilogue{};

  /// The scaling and the bias as an epilogue of the bare product.
  Epilogue bias_program(DType accumulator, DType bias) const;

  std::string attributes() const;
  Validity validate(Operands in) const;
  Type infer(Operands in) const { return Gemm{layout}.infer(in); }
  DimMap extract_dims(Operands in) const { return Gemm{layout}.extract_dims(in); }
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
