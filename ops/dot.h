#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// The scalar product of two 1-D tensors of one length.
struct Dot {
  static constexpr std::string_view name = "dot";

  Epilogue epilogue{};

  static Validity is_valid_shape(const Shape& a, const Shape& b);

  static Validity validate(Operands in);
  static Type infer(Operands in) { return {in[0].dtype, {}}; }
  static DimMap extract_dims(Operands in) { return DimMap().add("K", in, {{0, {0}}, {1, {0}}}); }
  static Tensor evaluate(Tensors in);
};

}  // namespace ingot
