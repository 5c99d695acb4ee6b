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

/// sink(i, m, n) takes the sum over k of a(i, m, k) * b(i, k, n). The maps of k and of b's n are
/// linear. If one B serves all of A, then `batch` is 1 and M covers A's leading axes.
struct ProductTask {
  bool is_small_nk;
  Dim batch, m, n, k;
  Access a, b;
  Sink sink;
  bool is_roundable = true;  ///< To TF32.

  static std::optional<ProductTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const { return {a, b}; }
  Cost cost() const;
};

}  // namespace ingot
