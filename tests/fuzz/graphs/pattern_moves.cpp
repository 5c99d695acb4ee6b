// Each pattern has a few places where it may go astray, so that a pass must tell the difference.
#include <numbers>

#include "tests/fuzz/graphs/moves.h"

namespace ingot::fuzz {
namespace {

bool strays(Draft& d) { return d.one_in(9); }

double nearly(Draft& d, double number) {
  return strays(d) ? number * d.any_of({1.1, -1.0, 2.0}) : number;
}
Ref nearly(Draft& d, const Ref& x) { return strays(d) ? activation(d, x) : x; }

Ref either_way(Draft& d, const std::string& op, const Operand& a, const Operand& b) {
  return d.one_in(2) ? d.add(op, {a, b}) : d.add(op, {b, a});
}

Ref dense(Draft& d, const Ref& x, const Dim& width) {
  const Dim& depth = x.size(-1);
  if (x.rank() > 1 && d.one_in(2))
    return d.add("linear",
                 {x, factor(d, {width, depth}, x.dtype(), depth), d.weight({width}, x.dtype())});
  Ref product = d.add("matmul", {x, factor(d, {depth, width}, x.dtype(), depth)});
  if (d.one_in(4)) return product;
  return either_way(d, strays(d) ? "sub" : "add", product,
                    strays(d) ? partner(d, product, x.dtype()) : d.weight({width}, x.dtype()));
}

Ref spelt_gelu(Draft& d) {
  const Ref x = d.floats();
  const Ref scaled = d.one_in(2) ? d.add("div", {nearly(d, x), nearly(d, std::numbers::sqrt2)})
                                 : either_way(d, "mul", x, nearly(d, std::numbers::sqrt2 / 2));
  const Ref gate = either_way(d, "add", d.add(strays(d) ? "tanh" : "erf", {scaled}), nearly(d, 1));
  if (d.one_in(2))
    return either_way(d, "mul", either_way(d, "mul", nearly(d, x), gate), nearly(d, 0.5));
  return either_way(d, "mul", either_way(d, "mul", gate, nearly(d, 0.5)), x);
}

Ref spelt_norm(Draft& d) {
  const Ref x = d.floats(1);
  const int first = x.rank() - (x.rank() > 1 && d.one_in(4) ? 2 : 1);
  const auto mean_of = [&](const Ref& y) {
    const Axes axes = strays(d) ? Axes{0} : axis_range(first, x.rank());
    return d.add(strays(d) ? "sum" : "mean", {y},
                 fmt::format("axes: {}, keepdim: {}", axes, !strays(d)));
  };
  const Ref centred = d.one_in(3) ? x : d.add("sub", {x, mean_of(nearly(d, x))});
  const Ref squares = d.one_in(2) ? d.add("mul", {centred, strays(d) ? x : centred})
                                  : d.add("pow", {centred, strays(d) ? 4.0 : 2.0});
  const Ref variance = either_way(d, "add", mean_of(squares), d.any_of({1e-5, 0.25}));
  const Ref top = strays(d) ? x : centred;
  if (d.one_in(3)) return either_way(d, "mul", top, d.add("pow", {variance, nearly(d, -0.5)}));
  const Ref root = d.add("sqrt", {variance});
  if (d.one_in(2)) return d.add("div", {top, root});
  return either_way(d, "mul", top, d.add("div", {nearly(d, 1), root}));
}

Ref masked(Draft& d, const Ref& scores) {
  const double hidden = d.any_of({-1e4, -std::numeric_limits<double>::infinity()});
  if (d.one_in(3)) return either_way(d, "add", scores, partner(d, scores, scores.dtype()));
  if (d.one_in(2)) return d.add("where", {partner(d, scores, DType::boolean), scores, hidden});
  const Ref keys = d.add("iota", {}, fmt::format("count: '{}'", scores.size(-1)));
  const Ref queries = d.add("iota", {}, fmt::format("count: '{}'", scores.size(-2)));
  const Ref seen =
      d.add(strays(d) ? "less" : "less_equal", {keys, d.add("unsqueeze", {queries}, "axis: 1")});
  return d.add("where", {seen, scores, hidden});
}

Ref spelt_attention(Draft& d) {
  const int64_t heads = d.between(1, 3), depth = d.static_size(64);
  const Ref x = d.one_in(3) ? d.floats(3, 3)
                            : d.input({d.size(3), d.size(130), d.static_size(48)}, d.float_type());
  const auto by_head = [&](const char* order) {
    const Ref split = d.add("reshape", {dense(d, x, heads * depth)},
                            "shape: " + sizes_text({x.size(0), x.size(1), heads, depth}));
    return d.add("permute", {split}, fmt::format("order: [{}]", order));
  };
  Ref q = by_head("0, 2, 1, 3");
  const Ref k = by_head("0, 2, 3, 1"), v = by_head("0, 2, 1, 3");
  if (d.one_in(2)) q = d.add("mul", {q, 0.25});
  Ref scores = d.add("matmul", {q, k});
  if (d.one_in(2)) scores = d.add("div", {nearly(d, scores), 3.0});
  if (!d.one_in(3)) scores = masked(d, scores);
  Ref weights = d.add(strays(d) ? "log_softmax" : "softmax", {scores}, strays(d) ? "axis: -2" : "");
  if (d.one_in(3))
    weights = d.add("where", {d.add("is_nan", {weights}), strays(d) ? 1.0 : 0.0, weights});
  if (strays(d)) weights = d.add("transpose", {weights});
  const Ref mixed = d.add("matmul", {nearly(d, weights), v});
  return d.add("flatten", {d.add("transpose", {mixed}, "first: -3, second: -2")}, "first: -2");
}

/// A narrow network, which a GPU runs as one kernel, and of which a few rows may be all that is
/// read.
Ref layers(Draft& d) {
  Ref x = d.floats(2, 3);
  for (int64_t more = d.between(2, 3); more > 0; --more) {
    const Ref before = x;
    x = dense(d, x, d.one_in(3) ? x.size(-1) : d.static_size(130));
    if (!d.one_in(3)) x = activation(d, x);
    if (before.shape() == x.shape() && !d.one_in(3)) x = either_way(d, "add", x, before);
    if (d.one_in(4)) x = d.add(d.any_of({"layer_norm", "rms_norm", "softmax"}), {x});
  }
  const int64_t axis = d.axis(x.rank());
  if (d.one_in(5))
    return d.add("gather", {x, indices(d, {2}, x.size(axis))}, fmt::format("axis: {}", axis));
  return d.one_in(3) ? d.add("select", {x}, fmt::format("axis: {}, position: -1", axis)) : x;
}

Ref sibling_products(Draft& d) {
  const Ref x = d.floats(2);
  const int64_t width = d.static_size(100);
  const Ref gate = dense(d, x, width), value = dense(d, nearly(d, x), width);
  return either_way(d, "mul", d.one_in(2) ? activation(d, gate) : gate, value);
}

Ref embeddings(Draft& d) {
  const bool are_summed = d.one_in(2);
  const Shape rows = d.one_in(2) ? Shape{d.size(130)} : Shape{d.size(4), d.size(33)};
  const int64_t width = d.static_size(64);
  std::vector<Operand> parts;
  for (int64_t more = d.between(2, 4); more > 0; --more) {
    const int64_t length = d.static_size(100);
    Ref table =
        d.source({length, are_summed || !strays(d) ? width : d.static_size(9)}, d.float_type());
    if (strays(d)) table = d.add("slice", {table}, "axis: 1, step: -1");
    const Shape own = are_summed && strays(d) ? Shape{rows.back()} : rows;
    parts.emplace_back(nearly(d, d.add("gather", {table, indices(d, own, length)})));
  }
  if (!are_summed)
    return d.add(d.one_in(2) ? "concat" : "stack", parts,
                 fmt::format("axis: {}", d.any_of({-1, -1, 1, 0})));
  Ref sum = d.add("add", {parts[0], parts[1]});
  for (size_t i = 2; i < parts.size(); ++i) sum = d.add("add", {sum, parts[i]});
  return sum;
}

/// A padded convolution with a batch norm, an activation and a shortcut.
Ref convolution_block(Draft& d) {
  const Ref x = image(d);
  Extents margin(x.rank(), 1);
  margin[0] = 0, margin[1] = strays(d) ? 1 : 0;
  const std::string margins = fmt::format("before: {0}, after: {0}", margin);
  Ref y = convolution(d, d.one_in(2) ? x : d.add("pad", {x, strays(d) ? 1.0 : 0.0}, margins));
  for (const char* op : {"sub", "div", "mul", "add"}) {
    Shape shape(y.rank() - 1, 1);
    const int along = strays(d) ? y.rank() - 1 : 1;
    shape[along - 1] = y.size(along);
    const Ref per_channel = d.source(shape, x.dtype(), test::uniform(0.5, 2));
    if (!d.one_in(3)) y = strays(d) ? d.add(op, {per_channel, y}) : d.add(op, {y, per_channel});
  }
  if (y.shape() == x.shape()) y = either_way(d, "add", y, x);
  if (d.one_in(2)) y = activation(d, y);
  return d.one_in(3) ? convolution(d, y) : y;
}

/// As in a DenseNet: each concat takes the parts of the one before, and one more.
Ref growing_list(Draft& d) {
  Ref all = d.floats(2, 4);
  const int64_t axis = d.axis(all.rank());
  std::vector<Operand> parts{all};
  for (int64_t more = d.between(2, 3); more > 0; --more) {
    parts.insert(strays(d) ? parts.begin() : parts.end(),
                 activation(d, d.add("mean", {all}, fmt::format("keepdim: true, axes: {}", axis))));
    all = d.add("concat", parts, fmt::format("axis: {}", axis));
  }
  return all;
}

}  // namespace

std::vector<Move> pattern_moves() {
  return {spelt_gelu,       spelt_norm, spelt_attention,   layers,
          sibling_products, embeddings, convolution_block, growing_list};
}

}  // namespace ingot::fuzz
