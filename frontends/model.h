#pragma once

#include "graph/files.h"
#include "graph/graph.h"
#include "graph/interpreter.h"

namespace ingot {

/// Reads an `.onnx` or a `.yaml` model into a complete graph. `dims` fix or bound its dynamic
/// dimensions. Each axis of an ONNX input that has a name in `split_dims` gets a dimension of its
/// own, `NAME@INPUT:AXIS`. With `keep`, only those outputs are read, so the
/// others may need operators that ingot lacks. Errors start with the path.
Graph load_model(const fs::path& path, const DimRanges& dims = {},
                 const std::set<std::string>& split_dims = {},
                 const std::vector<std::string>& keep = {});

/// All tensors of a `.safetensors` file.
NamedTensors read_safetensors(const fs::path& path);

/// What follows the name of a dimension that was split.
std::string split_dim_suffix(std::string_view input, size_t axis);
/// The name that was split to give this axis its dimension, if one was.
std::optional<std::string> name_before_split(std::string_view dim, std::string_view input,
                                             size_t axis);

}  // namespace ingot
