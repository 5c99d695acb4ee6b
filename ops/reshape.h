#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// The same elements in the same order, under another shape.
struct Reshape {
  static constexpr std::string_view name = "reshape";

  Shape shape;

  std::string attributes() const { return fmt::format("{}", shape); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const { return {in[0].dtype, shape}; }
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors in) const { return in[0].reshaped(ingot::evaluate(shape, in.sizes)); }
};

}  // namespace ingot
