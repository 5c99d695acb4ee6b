// Comparisons of results that quantisation has moved.
#pragma once

#include "profiler/tolerance.h"

namespace ingot {

/// Like `compare_output`, for a step that rounds to codes: a few may have gone the other way.
OutputCheck compare_rounded(const std::string& name, const Tensor& got, const Tensor& want,
                            Precision precision, bool is_average);

/// The cosine, the largest error, and how often the largest of a row is the same.
std::string describe_distance(const Tensor& got, const Tensor& want);

}  // namespace ingot
