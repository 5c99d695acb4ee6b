#pragma once

#include <optional>

#include "graph/op.h"

namespace ingot {

/// What a kernel can make use of in the scores of an attention. Each program takes their inputs.
struct ScoreParts {
  /// A query's score is -infinity outside the keys from `first_key` to before `end_key`, so a
  /// kernel may leave those out, and with them any NaN that they hold. Both are i64, are to be
  /// evaluated at key 0, and may lie outside the keys. Both are empty if the scores show no such
  /// range.
  ScalarProgram first_key, end_key;
  /// Equal to the scores within that range.
  ScalarProgram within;
  /// Set if `within` is the product times this positive number.
  std::optional<double> scale;

  /// Whether only operands can take a score far down. A kernel may then find a stored mask's hidden
  /// keys from the scores of products of 0.
  bool may_hide_by_operands = false;

  /// A stored mask, if `within` is the product times `scale` where it holds, and else -infinity.
  struct Mask {
    ScalarProgram is_open;
    double scale;
  };
  std::optional<Mask> mask{};

  bool has_key_range() const { return !end_key.empty(); }
};

/// A bound of the range is any comparison with the key's position that, one way round, makes the
/// score -infinity: a causal mask, a window or a length, in whatever spelling. A lone causal mask
/// may also be finite, from -65504 down; scores are taken to lie closer together than that.
ScoreParts score_parts(Value attention);

}  // namespace ingot
