#pragma once

#include "frontends/onnx/source.h"

namespace ingot {

/// Whether a Constant node of this tensor is a weight, named as its output is. Some exporters have
/// no other.
bool is_weight(const Tensor& constant);

/// A hash of how the outputs follow from the inputs and the weights, whose values it leaves out.
/// Neither the order nor the names of the nodes count. Artifacts store it, so it never changes.
std::string structure_hash(const OnnxSource& source);

}  // namespace ingot
