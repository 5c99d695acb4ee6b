#pragma once

#include <string>

namespace ingot::fuzz {

/// Changes one field of a model, since most changes of its bytes end in the protobuf parser.
/// Empty if the bytes are no model.
std::string mutate_onnx(const std::string& bytes, unsigned seed);

}  // namespace ingot::fuzz
