#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// Axis `i` of the result is axis `order[i]` of the operand.
struct Transpose {
  static constexpr std::string_view name = "transpose";

  Axes order;

  std::string attributes() const { return fmt::format("{}", order); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const { return {in[0].dtype, dims_at(in[0].shape, order)}; }
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors in) const { return in[0].transposed(order); }
};

/// The order that undoes `order`.
Axes inverse_order(const Axes& order);
/// The order of `rank` axes in which only the last two trade places.
Axes last_two_swapped(int rank);

}  // namespace ingot
