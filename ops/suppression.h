#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// Operands, all f32: boxes [batch, n, 4], scores [batch, classes, n], the threshold of overlaps,
/// and that of scores or NaN. The result, [batch, classes, most], lists the boxes that stay, and
/// then -1.
struct Suppression {
  static constexpr std::string_view name = "suppression";
  static constexpr bool needs_search = false;

  Dim most;

  std::string attributes() const { return to_string(most); }
  bool reads_sizes() const { return !most.is_static(); }
  static bool has_edges() { return true; }
  static Validity validate(Operands in);
  Type infer(Operands in) const { return {DType::i64, {in[1].shape[0], in[1].shape[1], most}}; }
  static DimMap extract_dims(Operands in) {
    return DimMap()
        .add("batch", in, {{1, {0}}})
        .add("classes", in, {{1, {1}}})
        .add("boxes", in, {{1, {2}}});
  }
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
