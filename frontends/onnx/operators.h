// The table of ONNX operators: each is a function that adds its meaning to the graph.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "frontends/onnx/node.h"

namespace ingot {

inline constexpr int64_t oldest_opset = 7, newest_opset = 29;

/// A node's outputs: one value, or several.
struct OnnxResults {
  // NOLINTBEGIN(*-explicit-*)
  OnnxResults(Value value) : values{value} {}
  OnnxResults(Sequence sequence) : values{std::move(sequence)} {}
  OnnxResults(const std::vector<Value>& all) : values(all.begin(), all.end()) {}
  OnnxResults(std::vector<OnnxValue> all) : values(std::move(all)) {}
  // NOLINTEND(*-explicit-*)

  std::vector<OnnxValue> values;
};

using OnnxOperator = std::function<OnnxResults(OnnxNode&)>;
using OnnxOperators = std::map<std::string, OnnxOperator>;

/// The union of the families below, each of which has its own file.
const OnnxOperators& onnx_operators();

OnnxOperators attention_operators();
OnnxOperators constant_operators();
OnnxOperators control_operators();
OnnxOperators decoder_operators();
OnnxOperators elementwise_operators();
OnnxOperators fused_operators();
OnnxOperators fused_attention_operators();
OnnxOperators indexing_operators();
OnnxOperators normalization_operators();
OnnxOperators product_operators();
OnnxOperators quantization_operators();
OnnxOperators integer_operators();
OnnxOperators block_operators();
OnnxOperators random_operators();
OnnxOperators recurrent_operators();
OnnxOperators reduction_operators();
OnnxOperators sampling_operators();
OnnxOperators scatter_operators();
OnnxOperators selection_operators();
OnnxOperators sequence_operators();
OnnxOperators shape_operators();
OnnxOperators signal_operators();
OnnxOperators trigonometric_operators();
OnnxOperators window_operators();

}  // namespace ingot
