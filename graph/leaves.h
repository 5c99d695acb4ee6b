// The two ops that have no operands.
#pragma once

#include "graph/op.h"

namespace ingot {

struct Input {
  static constexpr std::string_view name = "input";

  std::string label;
  Type type;

  std::string attributes() const { return in_quotes(label); }
  static bool reads_sizes() { return true; }
  static Validity validate(Operands in) { return takes_operands(in, 0); }
  Type infer(Operands /*in*/) const { return type; }
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  static Tensor evaluate(Tensors /*in*/) { bug("an input has no value of its own"); }
};

struct Constant {
  static constexpr std::string_view name = "constant";
  static constexpr bool is_constant = true;

  Tensor value;
  std::string weight{};  ///< Its name, if it has one.

  static Validity validate(Operands in) { return takes_operands(in, 0); }
  Type infer(Operands /*in*/) const { return value.type(); }
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors /*in*/) const { return value; }
};

}  // namespace ingot
