#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// Joins operands that are alike in all but the size of one axis.
struct Concat {
  static constexpr std::string_view name = "concat";

  int axis;

  std::string attributes() const { return fmt::format("axis={}", axis); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const;
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
