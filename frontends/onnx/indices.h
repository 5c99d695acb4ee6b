// What the gathers and the scatters share.
#pragma once

#include "frontends/onnx/node.h"
#include "ops/positions.h"

namespace ingot {

/// An input that must be i64 or i32.
Value integer_input(OnnxNode& node, size_t i);

/// Like `checked_positions`, but those that are known to be in range are left as they are.
Value checked_positions(OnnxNode& node, Value indices, const Dim& size);

/// Number `i` of each tuple along the last axis.
Value coordinate(Value tuples, int64_t i);

}  // namespace ingot
