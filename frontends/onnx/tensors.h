#pragma once

#include "graph/files.h"
#include "graph/tensor.h"

namespace onnx {
class TensorProto;
}

namespace ingot {

/// As in `float32`.
std::string element_type_name(int64_t element_type);

/// Throws, naming the type, if no value of a graph can have it.
DType onnx_dtype(int64_t element_type);

/// `model_path` tells where external data lies.
Tensor read_onnx_tensor(const onnx::TensorProto& proto, const fs::path& model_path);

}  // namespace ingot
