#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// Over the last axis. A row that holds NaN or +inf, or only -inf, becomes NaN.
struct Softmax {
  static constexpr std::string_view name = "softmax";
  static constexpr bool needs_search = false;

  bool logarithmic = false;
  Epilogue epilogue{};

  std::string attributes() const { return logarithmic ? "log" : ""; }
  static Validity validate(Operands in);
  static Type infer(Operands in) { return in[0]; }
  static DimMap extract_dims(Operands in);
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
