#pragma once

#include "graph/op.h"

namespace ingot {

/// If the node scales or shifts each channel of a convolution, leaves a convolution and one
/// addition. 16-bit weights are not rounded a second time: their scale stays in the epilogue.
std::optional<Value> fold_channel_affine(Value node);

}  // namespace ingot
