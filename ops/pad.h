#pragma once

#include "graph/op.h"
#include "ops/elementwise.h"

namespace ingot {

/// Adds margins to each axis. In the constant mode a second operand, a scalar, fills them.
/// No backend sees it: a convolution absorbs it, or passes/expand_pads.cpp spells it out.
struct Padding {
  static constexpr std::string_view name = "pad";

  Pad::Mode mode;
  Shape before, after;  ///< One size per axis, none negative.

  std::string attributes() const;
  bool reads_sizes() const { return !is_static(before); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const;
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors in) const;
};

/// Throws unless `name` is that of a mode.
Pad::Mode parse_pad_mode(std::string_view name);
/// Whether the node is a `Padding` whose margins are zeros. If so, no other weights can change
/// that.
bool pads_with_zeros(Value node);

}  // namespace ingot
