// ONNX Runtime's own attentions.
#include "frontends/onnx/operators.h"
#include "ops/ops.h"

namespace ingot {
namespace {

/// Each is [batch, heads, sequence, depth].
struct Heads {
  Value q, k, v;
};

Value by_heads(OnnxNode& node, Value x) {
  const auto heads = node.required<int64_t>("num_heads");
  if (x.rank() != 3 || heads < 1) fail("{} does not make {} heads", x.shape(), heads);
  return transpose(reshape(x, {x.size(0), x.size(1), heads, floor_div(x.size(2), heads)}), 1, 2);
}

/// Which keys count, from lengths, from ends and then starts, or from flags.
Value visible_keys(Value mask, const Dim& batch, const Dim& keys) {
  if (mask.rank() == 2) return reshape(greater(mask, 0), {mask.size(0), 1, 1, mask.size(1)});
  if (mask.rank() == 3) return unsqueeze(greater(mask, 0), 1);
  if (mask.rank() != 1) fail("a mask of {} is not supported", mask.shape());
  const Value key = cast(iota(mask.graph(), keys), mask.dtype());
  if (mask.size(0) != 2 * batch) return less(key, reshape(mask, {batch, 1, 1, 1}));
  const Value limits = reshape(mask, {2, batch, 1, 1, 1});
  return logical_and(less(key, select(limits, 0, 0)), greater_equal(key, select(limits, 0, 1)));
}

Value attended(OnnxNode& node, const Heads& x, const std::optional<Value>& mask,
               std::optional<Value> bias) {
  const Dim queries = x.q.size(2), keys = x.k.size(2);
  const double hidden = node.real("mask_filter_value", -10000);
  const auto add = [&](Value term) { bias = bias ? cast(*bias, DType::f32) + term : term; };
  if (mask) add(where(visible_keys(*mask, x.q.size(0), keys), 0.0, hidden));
  if (node.flag("unidirectional")) {
    const Value last = unsqueeze(iota(node.graph(), queries), 1) + (keys - queries);
    add(where(less_equal(iota(node.graph(), keys), last), 0.0, -HUGE_VAL));
  }
  const double scale = node.real("scale", 0);
  return flatten(transpose(attention(x.q, x.k, x.v,
                                     {.mask = bias,
                                      .scale = scale == 0 ? std::nullopt : std::optional(scale)}),
                           1, 2),
                 2);
}

/// Three neighbouring parts of the last axis.
std::vector<Value> thirds(Value x, const Shape& sizes) {
  std::vector<Value> parts;
  Dim start;
  for (const Dim& size : sizes) {
    parts.push_back(x.graph().add(Slice{x.rank() - 1, start, size}, {x}));
    start += size;
  }
  if (parts.size() != 3 || start != x.size(-1)) fail("{} does not split into {}", x.shape(), sizes);
  return parts;
}

std::vector<Value> import_projecting_attention(OnnxNode& node) {
  if (node.flag("do_rotary") || node.flag("past_present_share_buffer"))
    fail("do_rotary and past_present_share_buffer are not supported");
  Value all = matmul(node.input(0), node.input(1));
  if (const std::optional<Value> bias = node.optional_input(2)) all = all + *bias;
  const std::optional<Extents> sizes = node.attribute<Extents>("qkv_hidden_sizes");
  const std::vector<Value> parts =
      thirds(all, sizes ? to_shape(*sizes) : Shape(3, floor_div(all.size(-1), 3)));
  Heads x{by_heads(node, parts[0]), by_heads(node, parts[1]), by_heads(node, parts[2])};
  if (const std::optional<Value> past = node.optional_input(4)) {
    x.k = concat({select(*past, 0, 0), x.k}, 2);
    x.v = concat({select(*past, 0, 1), x.v}, 2);
  }
  const Value y = attended(node, x, node.optional_input(3), node.optional_input(5));
  if (node.output_count() == 1) return {y};
  return {y, stack({x.k, x.v}, 0)};
}

/// Q, K and V, each as [batch, sequence, hidden] unless it is by heads already.
std::vector<Value> unpacked_inputs(OnnxNode& node) {
  const auto part = [](Value packed, int i) { return flatten(select(packed, 3, i), 2); };
  const Value q = node.input(0);
  if (q.rank() == 5) return {part(q, 0), part(q, 1), part(q, 2)};
  if (node.input(1).rank() == 5) return {q, part(node.input(1), 0), part(node.input(1), 1)};
  return {q, node.input(1), node.input(2)};
}

std::vector<Value> import_multi_head_attention(OnnxNode& node) {
  std::vector<Value> parts = unpacked_inputs(node);
  if (const std::optional<Value> bias = node.optional_input(3)) {
    const Dim hidden = parts[0].size(-1);
    const std::vector<Value> biases = thirds(*bias, {hidden, hidden, bias->size(0) - 2 * hidden});
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].rank() == 3) parts[i] = parts[i] + biases[i];
    }
  }
  for (Value& part : parts) part = part.rank() == 4 ? part : by_heads(node, part);
  Heads x{parts[0], parts[1], parts[2]};
  if (node.optional_input(6) || node.optional_input(7)) {
    x.k = concat({node.input(6), x.k}, 2);
    x.v = concat({node.input(7), x.v}, 2);
  }
  return {attended(node, x, node.optional_input(4), node.optional_input(5)), x.k, x.v};
}

}  // namespace

OnnxOperators fused_attention_operators() {
  return {
      {"com.microsoft.Attention", import_projecting_attention},
      {"com.microsoft.MultiHeadAttention", import_multi_head_attention},
  };
}

}  // namespace ingot
