#include "frontends/yaml/ops.h"

#include "ops/interpolation.h"
#include "ops/ops.h"
#include "ops/scatter.h"

namespace ingot {
namespace {

using N = const YamlNode&;
using Table = std::map<std::string_view, YamlOp>;

Extents optional_integers(N node, std::string_view key) {
  return node.has(key) ? node.integers(key) : Extents();
}

Table elementwise_ops() {
  Table table{
      {"cast", {1, {"type"}, [](N n) { return cast(n[0], n.dtype("type")); }}},
      {"clamp", {3, {}, [](N n) { return clamp(n[0], n.argument(1), n.argument(2)); }}},
      {"elu", {1, {"alpha"}, [](N n) { return elu(n[0], n.number("alpha", 1)); }}},
      {"greater", {2, {}, [](N n) { return greater(n.argument(0), n.argument(1)); }}},
      {"greater_equal", {2, {}, [](N n) { return greater_equal(n.argument(0), n.argument(1)); }}},
      {"leaky_relu", {1, {"slope"}, [](N n) { return leaky_relu(n[0], n.number("slope", 0.01)); }}},
      {"pow", {2, {}, [](N n) { return pow(n.argument(0), n.argument(1)); }}},
      {"silu", {1, {}, [](N n) { return silu(n[0]); }}},
      {"softplus", {1, {}, [](N n) { return softplus(n[0]); }}},
  };
  for (const ScalarFunction& function : scalar_functions()) {
    const auto call = [fn = function.fn](N node) {
      std::vector<Argument> arguments;
      arguments.reserve(node.operand_count());
      for (size_t i = 0; i < node.operand_count(); ++i) arguments.push_back(node.argument(i));
      return elementwise(fn, arguments);
    };
    table.try_emplace(function.name, YamlOp{function.arity, {}, call});
  }
  return table;
}

Layout layout_of(N node) {
  if (!node.has("layout")) return Layout::rrr;
  const std::string name = as_text(node.option("layout"));
  for (const Layout layout : {Layout::rrr, Layout::rcr, Layout::crr, Layout::ccr}) {
    if (to_string(layout) == lower_case(name)) return layout;
  }
  fail("the layout {} is none of rrr, rcr, crr and ccr", in_quotes(name));
}

Value build_addmm(N n) {
  return addmm(n[0], n[1], n[2], n.number("beta", 1), n.number("alpha", 1), layout_of(n));
}

Table product_ops() {
  return {
      {"addmm", {3, {"alpha", "beta", "layout"}, build_addmm}},
      {"dot", {2, {}, [](N n) { return dot(n[0], n[1]); }}},
      {"gemm", {2, {"layout"}, [](N n) { return gemm(n[0], n[1], layout_of(n)); }}},
      {"gemm_rrr_small_nk", {2, {}, [](N n) { return gemm_rrr_small_nk(n[0], n[1]); }}},
      {"linear", {3, {}, [](N n) { return linear(n[0], n[1], n[2]); }}},
      {"matmul", {2, {}, [](N n) { return matmul(n[0], n[1]); }}},
  };
}

YamlOp reduction(Reduce::Kind kind) {
  return {1, {"axes", "keepdim", "type"}, [kind](N n) {
            return reduce(kind, n[0], optional_integers(n, "axes"), n.flag("keepdim"),
                          n.has("type") ? n.dtype("type") : n[0].dtype());
          }};
}

YamlOp arg_reduction_op(ArgReduce::Kind kind) {
  return {1, {"axis", "keepdim", "last_wins"}, [kind](N n) {
            const auto axis = n.has("axis") ? std::optional(n.integer("axis")) : std::nullopt;
            return arg_reduce(kind, n[0], axis, n.flag("keepdim"), n.flag("last_wins"));
          }};
}

Value build_cumsum(N n) {
  return cumsum(n[0], n.integer("axis"), n.flag("exclusive"), n.flag("reverse"));
}

Value build_top_k(N n) {
  const TopK best = top_k(n[0], n.size("k"), n.integer("axis", -1), n.flag("largest", true));
  n.parts()["indices"] = best.indices;
  return best.values;
}

Value build_suppression(N n) {
  return non_max_suppression(n[0], n[1], n.size("most_per_class"), n.argument(2),
                             n.operand_count() > 3 ? std::optional(n.argument(3)) : std::nullopt);
}

Table reduction_ops() {
  return {
      {"amax", reduction(Reduce::Kind::max)},
      {"amin", reduction(Reduce::Kind::min)},
      {"argmax", arg_reduction_op(ArgReduce::Kind::max)},
      {"argmin", arg_reduction_op(ArgReduce::Kind::min)},
      {"cumsum", {1, {"axis", "exclusive", "reverse"}, build_cumsum}},
      {"global_avg_pool", {1, {}, [](N n) { return global_avg_pool(n[0]); }}},
      {"mean", reduction(Reduce::Kind::mean)},
      {"non_max_suppression", {3, {"most_per_class"}, build_suppression, 1}},
      {"top_k", {1, {"k", "axis", "largest"}, build_top_k}},
      {"prod", reduction(Reduce::Kind::prod)},
      {"sum", reduction(Reduce::Kind::sum)},
  };
}

Value build_attention(N n) {
  AttentionOptions options{n.optional_value(3), n.flag("causal")};
  if (n.has("scale")) options.scale = as_number(n.option("scale"));
  return attention(n[0], n[1], n[2], options);
}

Value build_layer_norm(N n) {
  return layer_norm(n[0], n.optional_value(1), n.optional_value(2), n.number("epsilon", 1e-5),
                    n.integer("first_axis", -1));
}

Value build_rms_norm(N n) {
  return rms_norm(n[0], n.optional_value(1), n.number("epsilon", 1e-5),
                  n.integer("first_axis", -1));
}

Table row_ops() {
  return {
      {"attention", {3, {"causal", "scale"}, build_attention, 1}},
      {"layer_norm", {1, {"epsilon", "first_axis"}, build_layer_norm, 2}},
      {"log_softmax", {1, {"axis"}, [](N n) { return log_softmax(n[0], n.integer("axis", -1)); }}},
      {"rms_norm", {1, {"epsilon", "first_axis"}, build_rms_norm, 1}},
      {"softmax", {1, {"axis"}, [](N n) { return softmax(n[0], n.integer("axis", -1)); }}},
  };
}

template <auto layer>
Value build_recurrent(N n) {
  constexpr bool has_cell = layer == lstm;
  const Recurrent result = layer(n[0], n[1], n[2],
                                 {n.optional_value(3), n.optional_value(4), n.optional_value(5),
                                  has_cell ? n.optional_value(6) : std::nullopt,
                                  n.optional_value(has_cell ? 7 : 6), n.flag("backward")});
  n.parts()["hidden"] = result.hidden;
  if (has_cell) n.parts()["cell"] = result.cell;
  return result.sequence;
}

Table recurrent_ops() {
  return {
      {"gru", {3, {"backward"}, build_recurrent<gru>, 4}},
      {"lstm", {3, {"backward"}, build_recurrent<lstm>, 5}},
      {"rnn", {3, {"backward"}, build_recurrent<rnn>, 4}},
  };
}

ConvOptions conv_options(N n) {
  return {optional_integers(n, "stride"), n.sizes("padding"), optional_integers(n, "dilation"),
          n.integer("groups", 1)};
}

Value build_conv_transpose(N n) {
  return conv_transpose(n[0], n[1], n.optional_value(2), conv_options(n),
                        optional_integers(n, "output_padding"));
}

Value build_resize(N n) {
  return resize(n[0], n.shape("sizes"),
                {parse_interpolation(n.word("mode", "nearest")), n.flag("align_corners"),
                 n.flag("antialias")});
}

Value build_grid_sample(N n) {
  return grid_sample(n[0], n[1],
                     {parse_interpolation(n.word("mode", "linear")),
                      parse_outside(n.word("padding", "zeros")), n.flag("align_corners")});
}

Value build_conv(N n) { return conv(n[0], n[1], n.optional_value(2), conv_options(n)); }

template <auto pool>
Value build_pool(N n) {
  return pool(n[0], n.integers("kernel_size"),
              {optional_integers(n, "stride"), n.sizes("padding"), optional_integers(n, "dilation"),
               n.flag("ceil_mode"), n.flag("count_include_pad", true)});
}

Table window_ops() {
  return {
      {"avg_pool",
       {1,
        {"kernel_size", "stride", "padding", "dilation", "ceil_mode", "count_include_pad"},
        build_pool<avg_pool>}},
      {"conv", {2, {"stride", "padding", "dilation", "groups"}, build_conv, 1}},
      {"conv_transpose",
       {2, {"stride", "padding", "dilation", "groups", "output_padding"}, build_conv_transpose, 1}},
      {"grid_sample", {2, {"mode", "padding", "align_corners"}, build_grid_sample}},
      {"resize", {1, {"sizes", "mode", "align_corners", "antialias"}, build_resize}},
      {"max_pool",
       {1, {"kernel_size", "stride", "padding", "dilation", "ceil_mode"}, build_pool<max_pool>}},
  };
}

Value build_flatten(N n) { return flatten(n[0], n.integer("first", 0), n.integer("last", -1)); }

Value build_pad(N n) {
  const Pad::Mode mode =
      n.has("mode") ? parse_pad_mode(lower_case(as_text(n.option("mode")))) : Pad::Mode::constant;
  if (n.operand_count() == 1) return pad(n[0], n.shape("before"), n.shape("after"), mode);
  if (mode != Pad::Mode::constant) fail("only the constant mode takes a fill");
  return pad(n[0], n.shape("before"), n.shape("after"), mode, n.argument(1));
}

Value build_permute(N n) {
  Axes order;
  for (const int64_t axis : n.integers("order")) order.push_back(normalize_axis(axis, n[0].rank()));
  return permute(n[0], order);
}

Value build_scatter(N n) {
  return scatter(n[0], n[1], n[2], n.integer("axis", 0),
                 parse_combine(n.word("combine", "replace")));
}

Value build_select(N n) { return select(n[0], n.integer("axis"), n.size("position")); }

Value build_size_value(N n) {
  return size_value(n.graph(), n.size("size"), n.has("type") ? n.dtype("type") : DType::i64);
}

Value build_slice(N n) {
  const int64_t axis = n.integer("axis"), step = n.integer("step", 1);
  const Dim beyond_last = step > 0 ? n[0].size(axis) : Dim(-max_size - 1);
  return slice(n[0], axis, n.has("start") ? n.size("start") : Dim(step > 0 ? 0 : -1),
               n.has("end") ? n.size("end") : beyond_last, step);
}

Value build_transpose(N n) {
  return transpose(n[0], n.integer("first", -2), n.integer("second", -1));
}

Table shape_ops() {
  constexpr int any = YamlOp::one_or_more;
  return {
      {"broadcast_to", {1, {"shape"}, [](N n) { return broadcast_to(n[0], n.shape("shape")); }}},
      {"concat", {any, {"axis"}, [](N n) { return concat(n.values(), n.integer("axis")); }}},
      {"flatten", {1, {"first", "last"}, build_flatten}},
      {"gather", {2, {"axis"}, [](N n) { return gather(n[0], n[1], n.integer("axis", 0)); }}},
      {"iota", {0, {"count"}, [](N n) { return iota(n.graph(), n.size("count")); }}},
      {"pad", {1, {"before", "after", "mode"}, build_pad, 1}},
      {"permute", {1, {"order"}, build_permute}},
      {"reshape", {1, {"shape"}, [](N n) { return reshape(n[0], n.shape("shape")); }}},
      {"scatter", {3, {"axis", "combine"}, build_scatter}},
      {"select", {1, {"axis", "position"}, build_select}},
      {"size_value", {0, {"size", "type"}, build_size_value}},
      {"slice", {1, {"axis", "start", "end", "step"}, build_slice}},
      {"squeeze", {1, {"axis"}, [](N n) { return squeeze(n[0], n.integer("axis")); }}},
      {"stack", {any, {"axis"}, [](N n) { return stack(n.values(), n.integer("axis")); }}},
      {"transpose", {1, {"first", "second"}, build_transpose}},
      {"unsqueeze", {1, {"axis"}, [](N n) { return unsqueeze(n[0], n.integer("axis")); }}},
  };
}

}  // namespace

const Table& yaml_ops() {
  static const Table all = [] {
    Table table;
    for (const auto family : {elementwise_ops, product_ops, recurrent_ops, reduction_ops, row_ops,
                              shape_ops, window_ops})
      table.merge(family());
    return table;
  }();
  return all;
}

Value build_yaml_node(const YamlNode& node) {
  const std::string name = as_text(node.option("op"));
  const auto found = yaml_ops().find(lower_case(name));
  if (found == yaml_ops().end()) {
    const std::string help = did_you_mean(name, keys_of(yaml_ops()));
    fail_at(node.option("op"),
            fmt::format("unknown op {}{}", in_quotes(name),
                        help.empty() ? "; docs/graph-format.md lists the ops" : help));
  }
  const YamlOp& op = found->second;
  std::vector<std::string_view> keys{"op", "inputs"};
  keys.insert(keys.end(), op.options.begin(), op.options.end());
  check_keys(node.fields(), keys);
  const int given = static_cast<int>(node.operand_count());
  const int least = op.operand_count, most = least + op.optional_operands;
  if (least != YamlOp::one_or_more && (given < least || given > most)) {
    fail("{} takes {}{} input{}, not {}", found->first, least,
         most > least ? fmt::format(" to {}", most) : "", most == 1 ? "" : "s", given);
  }
  return op.build(node);
}

}  // namespace ingot
