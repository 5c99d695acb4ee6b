#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// The positions of the `k` best elements of each row; see `top_k`.
struct TopIndices {
  static constexpr std::string_view name = "top_k";
  static constexpr bool needs_search = false;

  Dim k;
  bool largest;

  std::string attributes() const {
    return fmt::format("{} {}", k, largest ? "largest" : "smallest");
  }
  bool reads_sizes() const { return !k.is_static(); }
  static bool has_edges() { return true; }
  Validity validate(Operands in) const;
  Type infer(Operands in) const {
    return {DType::i64, joined(dims_between(in[0].shape, 0, in[0].rank() - 1), {k})};
  }
  static DimMap extract_dims(Operands in);
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
