#pragma once

#include <set>

#include "graph/op.h"

namespace ingot {

/// How many of a node's first operands it multiplies on a matrix unit. The special shapes (dot,
/// gemv and small_nk) have none: they are bound by memory, so a cast would only add traffic.
int factor_count(Value node);

/// The ids of the nodes whose factors may be rounded to 16 bits or to TF32. That leaves out short
/// sums, which gain nothing by it, and the products that read positions or make angles: 4001 is
/// 4000 in 16 bits, and an angle that follows from it is off by a radian.
std::set<int> roundable_products(const Graph& graph);

}  // namespace ingot
