#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// Repeats the operand along new leading axes, and along its axes of size 1.
struct Broadcast {
  static constexpr std::string_view name = "broadcast";

  Shape shape;

  std::string attributes() const { return fmt::format("{}", shape); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const { return {in[0].dtype, shape}; }
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors in) const { return in[0].broadcast_to(ingot::evaluate(shape, in.sizes)); }
};

}  // namespace ingot
