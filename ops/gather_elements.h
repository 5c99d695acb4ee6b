#pragma once

#include "ops/gather.h"

namespace ingot {

/// Operands: data, and integer indices of its shape but for `axis`. Each index picks the element
/// along that axis that has its own position along the others. Indices count as for `Gather`.
struct GatherElements {
  static constexpr std::string_view name = "gather_elements";

  int axis;

  std::string attributes() const { return fmt::format("axis={}", axis); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const { return {in[0].dtype, in[1].shape}; }
  DimMap extract_dims(Operands in) const;
  Tensor evaluate(Tensors in) const;
};

/// Whether the node picks elements of its first operand by the indices in its second.
inline bool is_gather(Value node) { return node.as<Gather>() || node.as<GatherElements>(); }

}  // namespace ingot
