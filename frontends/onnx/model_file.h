#pragma once

#include <onnx/onnx_pb.h>

#include "graph/files.h"

namespace ingot {

/// Also once the functions are inlined.
inline constexpr size_t max_onnx_nodes = 250'000;

/// Throws unless the file holds a model, and then says what it seems to hold instead.
onnx::ModelProto read_onnx_file(const fs::path& path);

}  // namespace ingot
