// What ONNX Runtime's optimiser fuses, in its parts again: the passes fuse them in their own way.
#include "frontends/onnx/activations.h"
#include "frontends/onnx/indices.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/window_attributes.h"
#include "ops/ops.h"

namespace ingot {
namespace {

Value plus_input(OnnxNode& node, Value x, size_t i) {
  const std::optional<Value> addend = node.optional_input(i);
  return addend ? x + *addend : x;
}

double norm_epsilon(OnnxNode& node) { return node.real("epsilon", 1e-12); }

/// The outputs are the norm, two statistics, and what was normalised.
std::vector<Value> import_skip_norm(OnnxNode& node, Norm::Kind kind) {
  const bool is_rms = kind == Norm::Kind::rms;
  const Value total = plus_input(node, node.input(0), is_rms ? 3 : 4) + node.input(1);
  const double epsilon = norm_epsilon(node);
  const Value y = is_rms ? rms_norm(total, node.input(2), epsilon)
                         : layer_norm(total, node.input(2), node.optional_input(3), epsilon);
  const Value wide = cast(total, DType::f32), average = mean(wide, {-1}, true),
              centred = is_rms ? wide : wide - average;
  return {y, average, 1 / sqrt(mean(centred * centred, {-1}, true) + epsilon), total};
}

std::vector<Value> import_embed_norm(OnnxNode& node) {
  node.ignore("mask_index_type");
  const Value ids = integer_input(node, 0);
  if (ids.rank() != 2) fail("takes [batch, sequence], not {}", ids.shape());
  Value total = gather(node.input(2), ids);
  total = total + (node.optional_input(8)
                       ? gather(node.input(3), integer_input(node, 8))
                       : node.graph().add(Slice{0, 0, ids.size(1)}, {node.input(3)}));
  if (node.optional_input(1) || node.optional_input(4))
    total = total + gather(node.input(4), integer_input(node, 1));
  const std::optional<Value> mask = node.optional_input(7);
  return {layer_norm(total, node.input(5), node.input(6), norm_epsilon(node)),
          mask ? sum(cast(equal(*mask, 1), DType::i32), {1})
               : filled(node.graph(), {ids.size(0)}, DType::i32),
          total};
}

Value import_bias_split_gelu(OnnxNode& node) {
  const Value x = node.input(0) + node.input(1);
  const Dim half = floor_div(x.size(-1), 2);
  return slice(x, -1, 0, half) * gelu(slice(x, -1, half, 2 * half));
}

Value import_fused_matmul(OnnxNode& node) {
  const auto factor = [&](size_t i, const std::string& name) {
    Value x = node.input(i);
    if (node.flag("transBatch" + name) && x.rank() > 2) {
      Axes order = axis_range(0, x.rank());
      std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
      x = permute(x, order);
    }
    return node.flag("trans" + name) && x.rank() > 1 ? transpose(x) : x;
  };
  const Value a = factor(0, "A"), y = matmul(a, factor(1, "B"));
  const double alpha = node.real("alpha", 1);
  return alpha == 1 ? y : y * alpha;
}

Value activated(OnnxNode& node, Value x, const std::vector<float>& parameters) {
  const std::string name = node.text("activation", "");
  const auto parameter = [&](size_t i) -> double {
    if (i >= parameters.size()) fail("the activation {} lacks a parameter", in_quotes(name));
    return parameters[i];
  };
  if (name.empty()) return x;
  if (name == "Relu") return relu(x);
  if (name == "Tanh") return tanh(x);
  if (name == "Sigmoid") return sigmoid(x);
  if (name == "LeakyRelu") return leaky_relu(x, parameter(0));
  if (name == "Clip") return clamp(x, parameter(0), parameter(1));
  if (name == "HardSigmoid") return hard_sigmoid(x, parameter(0), parameter(1));
  if (name == "HardSwish") return x * hard_sigmoid(x, 1.0 / 6, 0.5);
  fail("the activation {} is not supported", in_quotes(name));
}

Value import_fused_conv(OnnxNode& node) {
  const Value y =
      plus_input(node, conv_of(node, node.input(0), node.input(1), node.optional_input(2)), 3);
  return activated(
      node, y,
      node.attribute<std::vector<float>>("activation_params").value_or(std::vector<float>()));
}

Value import_fused_gemm(OnnxNode& node) {
  std::vector<float> parameters;
  for (const char* name : {"activation_alpha", "activation_beta"}) {
    if (const auto parameter = node.attribute<float>(name)) parameters.push_back(*parameter);
  }
  return activated(node, as_tensor(onnx_operators().at("Gemm")(node).values.front()), parameters);
}

}  // namespace

OnnxOperators fused_operators() {
  using N = OnnxNode&;
  return {
      {"com.microsoft.BiasGelu", [](N n) { return gelu(n.input(0) + n.input(1)); }},
      {"com.microsoft.BiasSplitGelu", import_bias_split_gelu},
      {"com.microsoft.EmbedLayerNormalization", import_embed_norm},
      {"com.microsoft.FastGelu", [](N n) { return gelu_by_tanh(plus_input(n, n.input(0), 1)); }},
      {"com.microsoft.FusedConv", import_fused_conv},
      {"com.microsoft.FusedGemm", import_fused_gemm},
      {"com.microsoft.FusedMatMul", import_fused_matmul},
      {"com.microsoft.Gelu", [](N n) { return gelu(n.input(0)); }},
      {"com.microsoft.QuickGelu",
       [](N n) { return n.input(0) * sigmoid(n.input(0) * n.real("alpha", 1.702)); }},
      {"com.microsoft.SkipLayerNormalization",
       [](N n) { return import_skip_norm(n, Norm::Kind::layer); }},
      {"com.microsoft.SkipSimplifiedLayerNormalization",
       [](N n) { return import_skip_norm(n, Norm::Kind::rms); }},
  };
}

}  // namespace ingot
