#include "frontends/onnx/operators.h"
#include "ops/flow.h"
#include "ops/ops.h"
#include "ops/positions.h"

namespace ingot {
namespace {

using Kind = Reduce::Kind;

/// The axes of a node of the Reduce family. With none, nothing is reduced.
struct Over {
  std::vector<int64_t> axes;
  bool keepdim;

  Value operator()(Kind kind, Value x) const {
    return axes.empty() ? x : reduce(kind, x, axes, keepdim);
  }
};

Over read_axes(OnnxNode& node, int64_t input_since) {
  Over over{node.moved_integers("axes", 1, input_since).value_or(std::vector<int64_t>()),
            node.flag("keepdims", true)};
  if (!node.flag("noop_with_empty_axes") && over.axes.empty())
    std::ranges::copy(axis_range(0, node.input(0).rank()), std::back_inserter(over.axes));
  return over;
}

using Formula = std::function<Value(Value, const Over&)>;

OnnxOperator reduction(const Formula& formula, int64_t axes_input_since = 18) {
  return [=](OnnxNode& node) { return formula(node.input(0), read_axes(node, axes_input_since)); };
}

Formula plain(Kind kind) {
  return [kind](Value x, const Over& over) { return over(kind, x); };
}

/// For formulas that integers cannot hold, and whose intermediate values overflow 16 bits.
Formula in_reals(const Formula& formula) {
  return [=](Value x, const Over& over) { return cast(formula(as_real(x), over), x.dtype()); };
}

Value reduce_mean(Value x, const Over& over) {
  if (is_float(x.dtype())) return over(Kind::mean, x);
  Dim count = 1;
  for (const int64_t axis : over.axes) count *= x.size(axis);
  return cast(over(Kind::sum, cast(x, DType::i64)) / count, x.dtype());
}

Value sum_of_magnitudes(Value x, const Over& over) { return over(Kind::sum, abs(x)); }
Value sum_of_squares(Value x, const Over& over) { return over(Kind::sum, x * x); }
Value euclidean_norm(Value x, const Over& over) { return sqrt(sum_of_squares(x, over)); }
Value log_of_sum(Value x, const Over& over) { return log(over(Kind::sum, x)); }

Value log_sum_exp(Value x, const Over& over) {
  const Value largest = Over{over.axes, true}(Kind::max, x);
  const Value shift = where(is_inf(largest), 0, largest);  // Infinity minus itself is NaN.
  const Value shifted = log_of_sum(exp(x - shift), over);
  return shifted + reshape(shift, shifted.shape());
}

OnnxOperator arg_reduction(ArgReduce::Kind kind) {
  return [kind](OnnxNode& node) {
    return arg_reduce(kind, node.input(0), node.integer("axis", 0), node.flag("keepdims", true),
                      node.flag("select_last_index"));
  };
}

OnnxOperator global_pool(Kind kind) {
  return [kind](OnnxNode& node) {
    const Value x = node.input(0);
    if (x.rank() < 2) fail("the input must be [batch, channels, ...], not {}", x.shape());
    const Axes axes = axis_range(2, x.rank());
    return Over{{axes.begin(), axes.end()}, true}(kind, x);
  };
}

Value import_cumsum(OnnxNode& node) {
  const std::vector<int64_t> axis = node.integers(1);
  if (axis.size() != 1) fail("takes one axis, not {}", axis);
  return cumsum(node.input(0), axis[0], node.flag("exclusive"), node.flag("reverse"));
}

Value import_cumprod(OnnxNode& node) {
  const Value x = node.input(0);
  const std::vector<int64_t> given = node.integers(1);
  if (given.size() != 1) fail("takes one axis, not {}", given);
  const int axis = normalize_axis(given[0], x.rank());
  const Axes others = other_axes({axis}, x.rank());
  const bool backward = node.flag("reverse");
  LoopBuilder loop(node.graph(), x.size(axis),
                   {filled(node.graph(), dims_at(x.shape(), others), computed_type(x.dtype()), 1)},
                   {x});
  const Value product = loop.carried(0) * widened(loop.step_of(0, axis, backward));
  Value all =
      loop.finish({product}, {cast(node.flag("exclusive") ? loop.carried(0) : product, x.dtype())})
          .back();
  if (backward) all = slice(all, 0, -1, -max_size, -1);
  Axes order = axis_range(1, x.rank());
  order.insert(order.begin() + axis, 0);
  return permute(all, order);
}

Value import_global_lp_pool(OnnxNode& node) {
  const Value x = node.input(0);
  const auto p = static_cast<double>(node.integer("p", 2));
  const Axes axes = axis_range(std::min(2, x.rank()), x.rank());
  return cast(
      pow(Over{{axes.begin(), axes.end()}, true}(Kind::sum, pow(abs(as_real(x)), p)), 1 / p),
      x.dtype());
}

}  // namespace

OnnxOperators reduction_operators() {
  return {
      {"ArgMax", arg_reduction(ArgReduce::Kind::max)},
      {"ArgMin", arg_reduction(ArgReduce::Kind::min)},
      {"CumProd", import_cumprod},
      {"CumSum", import_cumsum},
      {"GlobalAveragePool", global_pool(Kind::mean)},
      {"GlobalLpPool", import_global_lp_pool},
      {"GlobalMaxPool", global_pool(Kind::max)},
      {"ReduceL1", reduction(sum_of_magnitudes)},
      {"ReduceL2", reduction(in_reals(euclidean_norm))},
      {"ReduceLogSum", reduction(in_reals(log_of_sum))},
      {"ReduceLogSumExp", reduction(in_reals(log_sum_exp))},
      {"ReduceMax", reduction(plain(Kind::max))},
      {"ReduceMean", reduction(reduce_mean)},
      {"ReduceMin", reduction(plain(Kind::min))},
      {"ReduceProd", reduction(plain(Kind::prod))},
      {"ReduceSum", reduction(plain(Kind::sum), 13)},
      {"ReduceSumSquare", reduction(sum_of_squares)},
  };
}

}  // namespace ingot
