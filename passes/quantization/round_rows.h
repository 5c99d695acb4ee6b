// A layer's weights as codes. The rows are an f32 matrix.
#pragma once

#include "ops/dequantize.h"
#include "passes/quantization/error_feedback.h"

namespace ingot {

/// Each to its nearest code. It stays a recipe if the weights can be replaced.
CodedWeight round_rows(CodeFormat format, const Recipe& rows, const Graph& graph);

/// For the formats that have blocks.
CodedWeight round_rows(CodeFormat format, const Recipe& rows, const Correlations& correlations,
                       const Graph& graph);

/// Nothing if f16 cannot hold them.
std::optional<CodedWeight> rows_as_halves(const Recipe& rows);

/// What to multiply each column by, and divide its input by, so that the input's outliers are
/// shared between the two (Xiao et al., "SmoothQuant", 2022).
Tensor smoothing_factors(const Recipe& rows, const std::vector<float>& largest_inputs);

}  // namespace ingot
