#pragma once

#include <ingot/ingot.h>

namespace ingot::fuzz {

/// Whether rounding alone can move an output beyond the tolerance of `tolerated`, as a near-tie
/// or a cancellation does. Products take their operands in `precision`.
bool depends_on_rounding(const Graph& graph, const NamedTensors& inputs, const std::string& output,
                         DType precision, Precision tolerated);

}  // namespace ingot::fuzz
