// What the ops that reduce over axes have in common.
#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

struct ReducedAxes {
  Axes axes;  ///< Ascending.
  bool keepdim = false;

  /// Negative axes count from the end. Throws on one that is out of range or repeated.
  static ReducedAxes of(const std::vector<int64_t>& axes, int rank, bool keepdim);

  Validity validate(Operands in) const;
  Shape result_shape(const Shape& shape) const;
  /// M results, each of K elements.
  DimMap extract_dims(Operands in) const;
  /// The operand as a matrix [M, K] of f64 or i64.
  Tensor as_rows(const Tensor& x) const;
};

std::string to_string(const ReducedAxes& reduced);

}  // namespace ingot
