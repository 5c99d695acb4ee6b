#include "tests/fuzz/graphs/conditioning.h"

#include <random>

#include "ops/ops.h"
#include "ops/top_k.h"

namespace ingot::fuzz {
namespace {

/// Whether the node's results are some of its operands' values, or are as exact as those.
bool is_exact(Value node) {
  static const std::set<std::string_view> exact{
      "neg",     "abs",   "sign", "relu",       "floor",  "ceil",   "round", "maximum",
      "minimum", "equal", "less", "less_equal", "is_nan", "is_inf", "where"};
  if (const auto* op = node.as<Elementwise>())
    return std::ranges::all_of(op->program.function_names(),
                               [](auto name) { return exact.contains(name); });
  if (const auto* op = node.as<Reduce>())
    return op->kind == Reduce::Kind::max || op->kind == Reduce::Kind::min;
  if (const auto* op = node.as<Pool>()) return op->kind == Pool::Kind::max;
  return node.operands().empty() || is_view(node) || node.as<Concat>() || node.as<Padding>() ||
         is_gather(node) || node.as<ArgReduce>() || node.as<TopIndices>();
}

bool is_product(Value node) {
  return node.as<Gemm>() || node.as<Addmm>() || node.as<Conv>() || node.as<Attention>();
}

bool is_call(Value node, Fn fn) {
  return node.as<Elementwise>() && node.as<Elementwise>()->program.is_call(fn);
}

/// A row of attention that the guard sets to zeros stays so where V is not finite; see
/// docs/optimizations.md.
bool may_skip_values(Value node) {
  const auto* guard = node.as<Gemm>() ? node.operand(0).as<Elementwise>() : nullptr;
  return guard && guard->program.function_names() == std::vector<std::string_view>{"where"} &&
         is_call(node.operand(0).operand(0), Fn::is_nan);
}

void drop_non_finite(Tensor& x) {
  std::vector<double> values = x.to_vector<double>();
  std::ranges::replace_if(values, [](double value) { return !std::isfinite(value); }, 0);
  x = Tensor::of(x.shape(), values);
}

/// Noise parts equal values, but hardly ever joins near ones, as rounding does.
std::vector<Tensor> with_near_ties_met(const std::vector<Tensor>& pair, const Extents& shape) {
  const std::vector<double> a = pair[0].broadcast_to(shape).to_vector<double>();
  std::vector<double> b = pair[1].broadcast_to(shape).to_vector<double>();
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::abs(a[i] - b[i]) < 1e-6 * std::abs(a[i])) b[i] = a[i];
  }
  return {Tensor::of(shape, a), Tensor::of(shape, b)};
}

/// In some order the small factors of a product come first. If they underflow, an infinite one
/// then makes a NaN.
Tensor with_small_factors_first(const Reduce& product, const Tensor& factors,
                                const Tensor& result) {
  std::vector<double> small = factors.to_vector<double>(), all = result.to_vector<double>();
  for (double& x : small) x = std::min(std::abs(x), 1.0);
  const auto least =
      product.evaluate({std::vector{Tensor::of(factors.shape(), small)}, {}}).to_vector<float>();
  for (size_t i = 0; i < all.size(); ++i) {
    if (std::isinf(all[i]) && least[i] == 0) all[i] = NAN;
  }
  return Tensor::of(result.shape(), all);
}

/// Runs the reference with an error in each operand and result of each inexact node.
class NoisyRun {
 public:
  /// Runs 2n and 2n + 1 err in opposite ways, so that one of them crosses any edge that is near.
  NoisyRun(int number, DType precision)
      : random_(number / 2), direction_(number % 2 == 0 ? 1 : -1), precision_(precision) {}

  Tensor output(const Graph& graph, const NamedTensors& inputs, const std::string& wanted) {
    return evaluate_observed(
               graph, inputs, [](Value, const Tensor&) {},
               std::bind_front(&NoisyRun::evaluate, this))
        .at(wanted);
  }

 private:
  Tensor evaluate(Value node, const std::vector<Tensor>& exact, const Sizes& sizes) {
    std::vector<Tensor> operands;
    for (const Value operand : node.operands()) {
      const Tensor& x = exact[operands.size()];
      const bool is_narrowed = is_product(node) && is_narrow_float(precision_);
      operands.push_back(is_exact(node) ? x
                                        : disturbed(x, is_narrowed ? precision_ : operand.dtype()));
    }
    if (may_skip_values(node)) drop_non_finite(operands[1]);
    if (is_call(node, Fn::equal) && operands.size() == 2 && is_float(operands[0].dtype()))
      operands = with_near_ties_met(operands, ingot::evaluate(node.shape(), sizes));
    Tensor result = node.op().evaluate({operands, sizes});
    if (is_exact(node)) return result;
    if (const auto* op = node.as<Reduce>();
        op && op->kind == Reduce::Kind::prod && is_float(node.dtype()))
      result = with_small_factors_first(*op, operands[0], result);
    // Like PyTorch's, the kernels' GELU has an absolute error in its tail.
    return disturbed(result, node.dtype(), is_call(node, Fn::gelu) ? 5e-8 : 0);
  }

  /// In f32 sums and functions err by several units in the last place; in 16 bits only stores do.
  Tensor disturbed(const Tensor& x, DType dtype, double absolute = 0) {
    if (!is_float(x.dtype())) return x;
    const double unit = dtype == DType::f32 ? 1e-6 : (dtype == DType::f16 ? 0x1p-11 : 0x1p-8);
    std::vector<double> values = x.to_vector<double>();
    for (double& value : values) {
      if (std::isfinite(value)) value += direction_ * noise_(random_) * (unit * value + absolute);
    }
    // The cast brings the type's overflow and underflow.
    return Tensor::of(x.shape(), values).cast(dtype).cast(DType::f64);
  }

  std::mt19937 random_;
  std::normal_distribution<double> noise_;
  double direction_;
  DType precision_;
};

}  // namespace

bool depends_on_rounding(const Graph& graph, const NamedTensors& inputs, const std::string& output,
                         DType precision, Precision tolerated) {
  constexpr int runs = 12;
  const Tensor want = evaluate_reference(graph, inputs).at(output);
  for (int run = 0; run < runs; ++run) {
    const Tensor got = NoisyRun(run, precision).output(graph, inputs, output);
    if (!compare_output(output, got, want, tolerated).passed) return true;
  }
  return false;
}

}  // namespace ingot::fuzz
