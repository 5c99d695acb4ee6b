#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// The `count` positions `start`, `start + step`, ... of one axis.
struct Slice {
  static constexpr std::string_view name = "slice";

  int axis;
  Dim start, count;
  int64_t step = 1;

  std::string attributes() const;
  bool reads_sizes() const { return !start.is_static(); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const;
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
