#pragma once

#include <optional>

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// `softmax(scores(Q x K^T)) x V` for Q[..., M, D], K[..., N, D] and V[..., N, E], whose leading
/// dims broadcast. The operands after these are those of `scores`, and broadcast to [..., M, N].
/// K and V may have 16 bits where Q is f32.
/// No builder makes it: passes/recover_attention.cpp finds it in its parts.
struct Attention {
  static constexpr std::string_view name = "attention";
  static constexpr bool needs_search = false;
  /// D and E are static and at most this, so that a kernel can keep rows close.
  static constexpr int64_t max_depth = 512;

  /// From a product of a query and a key to a float: the scale, masks and biases.
  ScalarProgram scores;
  /// Weights that come out NaN, as they do in a row with no key left, count as 0.
  bool zeroes_nan = false;
  Epilogue epilogue{};

  static bool takes_depth(const Dim& depth);

  std::string attributes() const;
  bool reads_sizes() const { return scores.reads_sizes(); }
  bool has_edges() const { return scores.has_edges(); }
  Validity validate(Operands in) const;
  static Type infer(Operands in);
  static DimMap extract_dims(Operands in);
  Tensor evaluate(Tensors in) const;
};

/// [..., H, N, D] as [..., heads, N, D], with each head repeated in place.
Value repeat_heads(Value x, const Dim& heads);

}  // namespace ingot
