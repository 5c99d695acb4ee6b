#pragma once

#include "ops/dequantize.h"

namespace ingot {

/// A[..., K] in floats x weights[N, K], in f32. Operands: A, u8 codes, their scales, and zeros
/// unless all are the `middle_code`. The blocks run along K.
///
/// If the encoding `rounds_activations`, each `code_block` of a row of A becomes integers up to 127
/// and a scale, and the sums within a block are exact. A block that is not finite makes its row
/// NaN.
struct CodedGemm {
  static constexpr std::string_view name = "coded_gemm";
  static constexpr bool needs_search = false;

  Encoding encoding;
  Epilogue epilogue{};

  std::string attributes() const { return to_string(encoding); }
  bool has_edges() const { return encoding.rounds_activations; }
  Validity validate(Operands in) const;
  static Type infer(Operands in);
  static DimMap extract_dims(Operands in);
  Tensor evaluate(Tensors in) const;
};

constexpr int middle_code(int bits) { return 1 << (bits - 1); }

}  // namespace ingot
