#pragma once

#include "graph/files.h"
#include "graph/op.h"

namespace ingot {

/// The newest version of the format of docs/graph-format.md.
inline constexpr int64_t graph_format_version = 1;

/// The graph of a YAML file. `dims` narrows the ranges of its dynamic dimensions.
Graph read_yaml_graph(const fs::path& path, const DimRanges& dims);

}  // namespace ingot
