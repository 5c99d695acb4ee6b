#pragma once

#include "graph/files.h"
#include "graph/op.h"

namespace ingot {

/// The graph of an ONNX file. The other arguments are those of `load_model`.
Graph import_onnx(const fs::path& path, const DimRanges& dims,
                  const std::set<std::string>& split_dims, const std::vector<std::string>& keep);

}  // namespace ingot
