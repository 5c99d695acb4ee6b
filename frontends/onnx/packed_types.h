// The element types of quantised files that no value of a graph has. A tensor of one is read into
// the narrowest type that holds all its numbers.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "graph/tensor.h"

namespace onnx {
class GraphProto;
}

namespace ingot {

struct PackedType {
  int onnx, bits;
  DType held_as;
  int mantissa_bits = 0, bias = 0;  ///< Of a float.

  int least() const { return held_as == DType::i8 ? -(1 << (bits - 1)) : 0; }
  int most() const { return least() + (1 << bits) - 1; }
  int64_t bytes(int64_t elements) const { return (elements * bits + 7) / 8; }
  /// From u8, in which the first element has the lowest bits.
  Tensor decode(const Tensor& bytes, const Extents& shape) const;
};

const PackedType* find_packed_type(int64_t element_type);

/// By name: the initializers and constants of such types, in all graphs within this one too.
std::map<std::string, const PackedType*> packed_tensors(const onnx::GraphProto& graph);

}  // namespace ingot
