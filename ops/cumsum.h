#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// The running sums along one axis, of floats or integers.
struct CumSum {
  static constexpr std::string_view name = "cumsum";
  static constexpr bool needs_search = false;

  int axis;
  bool exclusive = false;  ///< Each sum leaves out its own element, so the first is 0.
  bool reverse = false;    ///< The sums start at the far end.
  Epilogue epilogue{};

  std::string attributes() const;
  Validity validate(Operands in) const;
  static Type infer(Operands in) { return in[0]; }
  DimMap extract_dims(Operands in) const;
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
