// Attention and RotaryEmbedding, in their parts. A pass recovers the fused kernel.
#include <cmath>

#include "frontends/onnx/operators.h"
#include "frontends/onnx/rotation.h"
#include "ops/key_filter.h"
#include "ops/ops.h"

namespace ingot {
namespace {

constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

/// [batch, seq, heads * depth] as [batch, seq, heads, depth].
Value split_heads(Value x, int64_t heads) {
  if (heads < 1) fail("the number of heads must be positive, not {}", heads);
  return reshape(x, {x.size(0), x.size(1), heads, floor_div(x.size(2), heads)});
}

/// An input of Attention as [batch, heads, seq, depth].
Value input_by_heads(OnnxNode& node, size_t i, std::string_view heads_attribute) {
  const Value x = node.input(i);
  if (x.rank() != node.input(0).rank() || x.rank() < 3 || x.rank() > 4 || !is_float(x.dtype()))
    fail("Q, K and V must be floats, all 3-D or all 4-D, but input {} is {}", i, x.type());
  if (x.rank() == 3)
    return transpose(split_heads(x, node.required<int64_t>(heads_attribute)), 1, 2);
  if (const auto heads = node.attribute<int64_t>(heads_attribute)) {
    node.graph().require(Validity().require_any({equals(*heads, x.size(1))},
                                                "{} is {}, but input {} is {}", heads_attribute,
                                                *heads, i, x.type()));
  }
  return x;
}

std::optional<int64_t> window_size(OnnxNode& node, std::string_view name) {
  const int64_t size = node.opset() >= 25 ? node.integer(name, -1) : -1;
  if (size < -1) fail("{} must be at least -1, not {}", name, size);
  return size < 0 ? std::nullopt : std::optional(std::min(size, max_size));
}

Value read_mask(OnnxNode& node, Value given, const Shape& scores) {
  Value mask = given.rank() == 0 ? reshape(given, {1}) : given;
  if (is_integer(mask.dtype())) mask = cast(mask, DType::f32);
  if (node.opset() >= 24 && given.rank() > 0 && mask.size(-1) != scores[3]) {
    // The keys beyond a short mask are left out.
    Padding op{Pad::Mode::constant, Shape(mask.rank(), 0), Shape(mask.rank(), 0)};
    op.after.back() = scores[3] - mask.size(-1);
    node.graph().require(Validity().require_any({at_most(0, op.after.back())},
                                                "the mask {} is longer than the {} keys",
                                                mask.shape(), scores[3]));
    const double fill = is_float(mask.dtype()) ? minus_infinity : 0;
    mask = node.graph().add(
        op, {mask, node.graph().constant(Tensor::of<double>({}, {fill}).cast(mask.dtype()))});
  }
  node.graph().require(Validity().require_broadcast_to(mask.shape(), scores, "the mask"));
  return unexpanded(mask);
}

KeyFilter read_key_filter(OnnxNode& node, const Shape& scores, const std::optional<Dim>& past) {
  KeyFilter filter(node.graph(), scores);
  if (const auto mask = node.optional_input(3)) filter.set_mask(read_mask(node, *mask, scores));
  const Value queries = filter.queries();
  Value positions = past ? queries + *past : queries;
  if (const auto given = node.opset() >= 24 ? node.optional_input(6) : std::nullopt) {
    if (past) fail("nonpad_kv_seqlen cannot be combined with past_key");
    const Value lengths = reshape(*given, {scores[0], 1, 1, 1});
    positions = queries + (lengths - scores[2]);
    filter.end_at(lengths - 1, /*may_be_negative=*/true);
  }
  if (node.flag("is_causal")) filter.end_at(positions);
  if (const auto reach = window_size(node, "right_window_size")) filter.end_at(positions + *reach);
  if (const auto reach = window_size(node, "left_window_size")) filter.start_at(positions - *reach);
  return filter;
}

std::vector<Value> import_attention(OnnxNode& node) {
  node.ignore("softmax_precision");
  Graph& graph = node.graph();
  const Value q = input_by_heads(node, 0, "q_num_heads");
  Value k = input_by_heads(node, 1, "kv_num_heads"), v = input_by_heads(node, 2, "kv_num_heads");
  std::optional<Dim> past;
  if (node.optional_input(4) || node.optional_input(5)) {
    k = concat({node.input(4), k}, 2);
    v = concat({node.input(5), v}, 2);
    past = node.input(4).size(2);
  }

  const Value products = graph.add(Gemm{Layout::rcr, ScalarProgram::identity(DType::f32)},
                                   {q, repeat_heads(k, q.size(1))});
  const std::optional<float> scale = node.attribute<float>("scale");
  const Value scaled =
      scale ? products * double{*scale}
            : products * node.folded(1 / sqrt(size_value(graph, q.size(3), DType::f32)));
  const double cap = node.real("softcap", 0);
  const Value capped = cap > 0 ? tanh(scaled / cap) * cap : scaled;
  const KeyFilter filter = read_key_filter(node, products.shape(), past);
  const Value biased = filter.applied_to(capped), weights = softmax(biased);
  const Value mixed = gemm(cast(weights, v.dtype()), repeat_heads(v, q.size(1)));
  Value y = cast(filter.zeroed_without_keys(mixed), q.dtype());
  if (node.input(0).rank() == 3) y = flatten(transpose(y, 1, 2), 2);

  const std::vector stages{scaled, capped, biased, filter.zeroed_without_keys(weights)};
  const int64_t stage = node.integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages))
    fail("qk_matmul_output_mode must be from 0 to 3, not {}", stage);
  return {y, k, v, cast(stages[stage], q.dtype())};
}

/// The cosines or the sines as [batch, seq, pairs], and with an axis for the heads.
Value rotation_factors(OnnxNode& node, size_t i, const Shape& pairs, int head_axis) {
  Value factors = node.input(i);
  if (const auto positions = node.optional_input(3))
    factors = node.folded(gather(factors, *positions));
  if (factors.rank() != 3)
    fail("input {} must give [batch, seq, pairs], not {}", i, factors.shape());
  factors = node.folded(unsqueeze(factors, head_axis));
  node.graph().require(Validity()
                           .require_any({equals(factors.size(-1), pairs.back())},
                                        "input {} holds {} angles for {} pairs", i,
                                        factors.size(-1), pairs.back())
                           .require_broadcast_to(factors.shape(), pairs, "the angles"));
  return unexpanded(factors);
}

Value import_rotary_embedding(OnnxNode& node) {
  const Value given = node.input(0);
  if (given.rank() < 3 || given.rank() > 4) fail("takes 3-D or 4-D tensors, not {}", given.type());
  node.ignore("num_heads");
  const Value x =
      given.rank() == 4 ? given : split_heads(given, node.required<int64_t>("num_heads"));
  const int64_t stated = node.integer("rotary_embedding_dim", 0);
  const Dim turned = stated == 0 ? x.size(3) : stated, half = floor_div(turned, 2);
  node.graph().require(
      Validity().require_any({equals(2 * half, turned)}, "{} elements do not make pairs", turned));
  const Shape pairs = joined(dims_between(x.shape(), 0, 3), {half});
  const int head_axis = given.rank() == 4 ? 1 : 2;
  const auto factors = [&](size_t i) {
    const Value angles = rotation_factors(node, i, pairs, head_axis);
    return broadcast_to(angles, joined(dims_between(angles.shape(), 0, angles.rank() - 1), {half}));
  };
  const Value cosines = factors(1);
  return reshape(rotated(x, cosines, factors(2), node.flag("interleaved")), given.shape());
}

}  // namespace

OnnxOperators attention_operators() {
  return {{"Attention", import_attention}, {"RotaryEmbedding", import_rotary_embedding}};
}

}  // namespace ingot
