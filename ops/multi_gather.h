#pragma once

#include "graph/op.h"

namespace ingot {

/// Several embedding lookups side by side. Operands: pairs of a table [rows, width] and indices
/// [M]. Row `i` of the result [M, sum of widths] joins row `indices[i]` of each table.
struct MultiGather {
  static constexpr std::string_view name = "multi_gather";

  static Validity validate(Operands in);
  static Type infer(Operands in);
  static DimMap extract_dims(Operands in);
  static Tensor evaluate(Tensors in);
};

}  // namespace ingot
