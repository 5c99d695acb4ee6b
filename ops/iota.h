#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// 0, 1, ... up to `count`, as i64.
struct Iota {
  static constexpr std::string_view name = "iota";
  static constexpr bool needs_search = false;

  Dim count;
  Epilogue epilogue{};

  std::string attributes() const { return to_string(count); }
  Validity validate(Operands in) const;
  Type infer(Operands /*in*/) const { return {DType::i64, {count}}; }
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
