#pragma once

#include "plan/task_parts.h"

namespace ingot {

/// Any matrix product, in the sizes that its op's `extract_dims` gives.
struct PlacedProduct {
  Strided a, b;  ///< [..., m, k] and [..., k, n], with the result's leading axes.
  Dim m, n, k;
  Epilogue epilogue;
  bool is_reduction;  ///< Whether a `ReduceTask` runs it.

  static std::optional<PlacedProduct> from(const PlacedNode& placed);
};

/// The statistics of a norm that has no step of its own. Operands of a sink that lie in `moments`
/// stand for them: the mean of a row at offset 0, and the inverse of its deviation at 1.
struct FoldedNorm {
  BufferId moments;  ///< As the product before the norm has recorded them.
  int64_t length;
  double epsilon;
  bool is_centred;
};

/// sink(i, m, n) takes the sum over k of a(i, m, k) * b(i, k, n). The maps of k and of b's n are
/// linear. If one B serves all of A, then `batch` is 1 and M covers A's leading axes.
struct ProductTask {
  bool is_small_nk;
  Dim batch, m, n, k;
  Access a, b;
  Sink sink;
  bool is_roundable = true;  ///< To TF32.
  /// Only a backend sets these, for itself.
  std::optional<FoldedNorm> norm_before{};
  std::optional<BufferId> recorded_moments{};

  static std::optional<ProductTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const { return {a, b}; }
  Cost cost() const;
};

}  // namespace ingot
