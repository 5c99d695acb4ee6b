#include "frontends/onnx/operators.h"

namespace ingot {

const OnnxOperators& onnx_operators() {
  static const OnnxOperators all = [] {
    OnnxOperators table;
    for (const auto family :
         {attention_operators,       constant_operators,      control_operators,
          decoder_operators,         elementwise_operators,   fused_operators,
          fused_attention_operators, indexing_operators,      normalization_operators,
          product_operators,         quantization_operators,  integer_operators,
          block_operators,           random_operators,        recurrent_operators,
          reduction_operators,       sampling_operators,      scatter_operators,
          selection_operators,       sequence_operators,      shape_operators,
          signal_operators,          trigonometric_operators, window_operators}) {
      table.merge(family());
    }
    return table;
  }();
  return all;
}

}  // namespace ingot
