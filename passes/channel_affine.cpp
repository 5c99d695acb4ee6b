#include "passes/channel_affine.h"

#include <cmath>
#include <limits>

#include "ops/constants.h"
#include "ops/ops.h"

namespace ingot {
namespace {

/// `fn(x, numbers)`, with a number for each channel.
struct ChannelStep {
  Value x;
  Fn fn;
  Recipe numbers;

  bool scales() const { return fn == Fn::mul || fn == Fn::div; }
};

bool is_foldable(Value x) { return x.is_constant() && recipe_of(x).is_short(); }

bool is_bare_conv(Value x) {
  return x.as<Conv>() && x.op().epilogue()->empty() && is_foldable(x.operand(1));
}

/// The node as such a function of a value that only it reads.
std::optional<ChannelStep> as_channel_step(Value node) {
  const auto* op = node.as<Elementwise>();
  if (!op || node.dtype() != DType::f32 || node.operands().size() != 2 || node.rank() == 0 ||
      !node.size(-1).is_static())
    return std::nullopt;
  const int side = node.operand(0).is_constant() ? 1 : 0;
  const Value x = node.operand(side), constant = node.operand(1 - side);
  if (!is_foldable(constant) || !x.has_one_user() || x.shape() != node.shape()) return std::nullopt;
  const Recipe numbers = recipe_of(constant);
  if (numbers.size() != 1 && numbers.size() != numbers.shape().back()) return std::nullopt;
  for (const Fn fn : {Fn::add, Fn::mul, Fn::sub, Fn::div}) {
    if (op->program.is_call(fn) && (side == 0 || fn == Fn::add || fn == Fn::mul))
      return ChannelStep{x, fn,
                         numbers.reshaped({numbers.size()}).broadcast_to({node.size(-1).value()})};
  }
  return std::nullopt;
}

/// Whether each product is 0 or in the normal range of f32. Another would change what becomes of
/// an infinite input.
bool stays_normal(const Recipe& weights, const ChannelStep& step) {
  std::vector<double> scales = step.numbers.evaluate().to_vector<double>();
  for (double& scale : scales) scale = step.fn == Fn::div ? 1 / scale : scale;
  const int64_t in_channel = weights.size() / std::max<int64_t>(std::ssize(scales), 1);
  bool holds = true;
  int64_t channel = 0, left = in_channel;
  weights.for_each_block([&](const Tensor& block) {
    for (const float weight : block.values<float>()) {
      const double exact = weight * scales[channel];
      holds &= exact == 0 || std::isnormal(static_cast<float>(exact));
      if (--left > 0) continue;
      left = in_channel;
      ++channel;
    }
  });
  return holds;
}

std::optional<Recipe> scaled_weights(const Recipe& weights, const ChannelStep& step) {
  if (weights.dtype() != DType::f32) return std::nullopt;
  Extents by_output(weights.rank(), 1);
  by_output.front() = step.numbers.size();
  const Recipe scaled = Recipe::call(step.fn, {weights, step.numbers.reshaped(by_output)});
  // Weights that come later cannot keep the scale apart. Subnormal ones would be slow.
  if (!scaled.names().empty()) return scaled.bounded({std::numeric_limits<float>::min(), INFINITY});
  return stays_normal(weights, step) ? std::optional(scaled) : std::nullopt;
}

}  // namespace

std::optional<Value> fold_channel_affine(Value node) {
  const std::optional<ChannelStep> step = as_channel_step(node);
  if (!step) return std::nullopt;
  const std::optional<ChannelStep> bias =
      is_bare_conv(step->x) ? std::nullopt : as_channel_step(step->x);
  if (bias ? bias->scales() || !is_bare_conv(bias->x) : !step->scales() || !is_bare_conv(step->x))
    return std::nullopt;

  std::optional<Recipe> shift;
  if (bias) {
    const Recipe before =
        bias->fn == Fn::add ? bias->numbers : Recipe::call(Fn::neg, {bias->numbers});
    shift = Recipe::call(step->fn, {before, step->numbers}).bounded({0, INFINITY});
    if (!shift) return std::nullopt;
  }
  Graph& graph = node.graph();
  Value y = bias ? bias->x : step->x;
  if (step->scales()) {
    const std::optional<Recipe> weights = scaled_weights(recipe_of(y.operand(1)), *step);
    if (!weights) return std::nullopt;
    y = graph.add(y.op(), {y.operand(0), add_constant(graph, *weights)});
  }
  if (!shift) return y;
  const Value addend = add_constant(graph, *shift);
  const bool is_zero = addend.constant() &&
                       std::ranges::count(addend.constant()->values<float>(), 0) == shift->size();
  return is_zero ? y : y + addend;
}

}  // namespace ingot
