#pragma once

#include <optional>

#include "graph/files.h"

namespace ingot {

/// The bytes of an ONNX file, in which each large tensor has become external data that lies in the
/// file itself. So a weight is read once, into the memory where it stays. Nothing if it is damaged.
std::optional<std::string> read_without_large_tensors(const fs::path& path);

}  // namespace ingot
