// A folder that holds one `<name>.npy` per tensor.
#pragma once

#include <utility>
#include <vector>

#include "graph/files.h"
#include "graph/interpreter.h"

namespace ingot {

/// `<name>.npy`, with `_` for each character outside `[A-Za-z0-9_.-]`.
std::string tensor_file_name(std::string_view name);

/// Reads the wanted tensors; an `.npz` file will do for the folder. Data of another type is
/// converted, unless a value would not fit.
NamedTensors read_tensor_folder(const fs::path& folder,
                                const std::vector<std::pair<std::string, DType>>& wanted);

/// Creates the folder if it is missing.
void write_tensor_folder(const fs::path& folder, const NamedTensors& tensors);

}  // namespace ingot
