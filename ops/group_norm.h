#pragma once

#include "graph/op.h"

namespace ingot {

/// A layer norm over each group of neighbouring channels in each of the images
/// [batch, spatial..., channels]. A scale and a bias are an epilogue. No builder makes it:
/// passes/recover_group_norms.cpp finds it where the images are channels-last.
struct GroupNorm {
  static constexpr std::string_view name = "group_norm";
  static constexpr bool needs_search = false;
  /// The channels are static and at most this, so that a kernel can keep numbers for each.
  static constexpr int64_t max_channels = 8192;

  int64_t groups;
  double epsilon;
  Epilogue epilogue{};

  std::string attributes() const;
  Validity validate(Operands in) const;
  static Type infer(Operands in) { return in[0]; }
  static DimMap extract_dims(Operands in);
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
