// Named tensors on disk: a folder that holds one .npy file for each, or an .npz file.
#pragma once

#include <utility>
#include <vector>

#include "graph/files.h"
#include "graph/interpreter.h"
#include "runtime/tensor_files.h"

namespace ingot {

/// Reads the wanted tensors. Data of another type is converted, unless a value would not fit.
/// A value for one of a model's `constant_inputs` is refused.
NamedTensors read_tensor_folder(const fs::path& folder,
                                const std::vector<std::pair<std::string, DType>>& wanted,
                                const std::vector<std::string>& constant_inputs = {});

bool holds_tensor(const fs::path& folder, const std::string& name);

/// Creates the folder if it is missing. Returns where each tensor is.
std::map<std::string, std::string> write_tensor_folder(const fs::path& folder,
                                                       const NamedTensors& tensors);

}  // namespace ingot
