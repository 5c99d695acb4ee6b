#pragma once

#include "graph/files.h"
#include "graph/op.h"

namespace ingot {

/// The graph of an ONNX file. `dims` and `split_dims` are those of `load_model`.
Graph import_onnx(const fs::path& path, const DimRanges& dims,
                  const std::set<std::string>& split_dims);

}  // namespace ingot
