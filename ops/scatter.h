#pragma once

#include "ops/gather_elements.h"

namespace ingot {

/// Operands: data, indices as `GatherElements` takes them, and an update for each index. The
/// updates are applied in order.
struct Scatter {
  static constexpr std::string_view name = "scatter";
  static constexpr bool needs_search = false;

  int axis;
  Combine combine;

  std::string attributes() const;
  Validity validate(Operands in) const;
  static Type infer(Operands in) { return in[0]; }
  DimMap extract_dims(Operands in) const { return GatherElements{axis}.extract_dims(in); }
  Tensor evaluate(Tensors in) const;

  /// Of the old element and the update. Empty where the update replaces it.
  ScalarProgram program(DType dtype) const;
};

/// Takes `replace`, `add`, `mul`, `max` and `min`.
Combine parse_combine(std::string_view name);

}  // namespace ingot
