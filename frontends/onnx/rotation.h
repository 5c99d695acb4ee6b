#pragma once

#include "graph/graph.h"

namespace ingot {

/// Turns pairs of the first elements of each head: neighbours if `interleaved`, or else one from
/// each half. The cosines and sines have one angle for each pair, and broadcast to the heads.
Value rotated(Value heads, Value cosines, Value sines, bool interleaved);

}  // namespace ingot
