#pragma once

#include <string>
#include <vector>

#include "graph/op.h"

namespace ingot {

/// NumPy's `einsum`, as views, sums and batched products taken from left to right.
Value einsum(std::string equation, const std::vector<Value>& operands);

}  // namespace ingot
