// What the passes that change the order of axes share.
#pragma once

#include "ops/conv.h"
#include "ops/group_norm.h"
#include "ops/integer_product.h"
#include "ops/pool.h"

namespace ingot {

inline bool slides_a_window(Value node) { return node.as<Conv>() || node.as<Pool>(); }
/// Whether its first operand and its result are channels-last.
inline bool takes_images(Value node) {
  const auto* integers = node.as<IntegerProduct>();
  return slides_a_window(node) || node.as<GroupNorm>() || (integers && integers->window);
}

/// Entry `i` is `order[positions[i]]`.
inline Axes axes_at(const Axes& order, const Axes& positions) {
  Axes result;
  for (const int position : positions) result.push_back(order[position]);
  return result;
}

}  // namespace ingot
