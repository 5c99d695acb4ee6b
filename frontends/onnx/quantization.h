// What the quantised operators share.
#pragma once

#include "frontends/onnx/node.h"

namespace ingot {

/// A cast that heeds the attribute `saturate`.
Value cast_as_told(OnnxNode& node, Value x, DType dtype);

/// One number, or one for each position of the axis, shaped to broadcast against that rank.
Value along_axis(Value parameter, int64_t axis, int rank);

/// What the codes stand for. Their scales and zeros are single numbers, or run along the axis, or
/// have their rank and hold one number for each block of it.
Value dequantized(OnnxNode& node, Value codes, Value scales, std::optional<Value> zeros,
                  int64_t axis, int64_t block, DType dtype);

/// The input `first`, by the scale and the zero that follow it.
Value dequantized_input(OnnxNode& node, size_t first);

/// By the scale that is input `first`, and the zero that follows it, or else to that type.
Value quantized_output(OnnxNode& node, Value x, size_t first, DType otherwise);

}  // namespace ingot
