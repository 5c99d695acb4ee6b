// The products whose weights are codes. Those are constant, so each backend packs them its own way.
#pragma once

#include "ops/dequantize.h"
#include "plan/tasks/windows.h"

namespace ingot {

/// sink(0, m, n) takes the i32 sum over k of (a(0, m, k) - zero(0, m, 0)) * weights(0, n, k). With
/// a window, `a` is its input, whose patches are the rows, and the groups are those of a
/// `ConvTask`.
struct IntegerProductTask {
  Dim m;
  int64_t groups, n, k;  ///< Of one group.
  std::optional<SlidingWindow> window;
  Access a, weights, zero;
  Sink sink;

  static std::optional<IntegerProductTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const { return {a, weights, zero}; }
  Cost cost() const;
};

/// See `CodedGemm`. The codes are (0, n, k), and their scales and zeros (0, n, block).
struct CodedProductTask {
  Dim m;
  int64_t n, k;
  Encoding encoding;
  Access a, codes, scales;
  std::optional<Access> zeros;
  Sink sink;

  int64_t block() const { return std::min(encoding.block[1], k); }
  int64_t blocks() const { return encoding.grid({n, k})[1]; }

  static std::optional<CodedProductTask> from(const PlacedNode& placed);
  std::vector<Access> inputs() const;
  Cost cost() const;
};

}  // namespace ingot
