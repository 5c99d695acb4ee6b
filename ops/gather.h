#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// Operands: data and integer indices, whose shape takes the place of the data's `axis`.
/// Negative indices count from the end; one out of range fails the run.
struct Gather {
  static constexpr std::string_view name = "gather";

  int axis;

  std::string attributes() const { return fmt::format("axis={}", axis); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const;
  DimMap extract_dims(Operands in) const;
  Tensor evaluate(Tensors in) const;
};

/// An index counted from the start of its axis. Fails if it is out of range.
int64_t checked_position(int64_t index, int64_t size);

}  // namespace ingot
