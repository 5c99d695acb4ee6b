#include "ops/ops.h"
#include "passes/passes.h"
#include "passes/pattern.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

using pattern::Pattern;

/// A mean over the last axes, which stay with size 1.
Pattern trailing_mean(const Pattern& x) {
  const auto test = [](Value node) {
    const auto* op = node.as<Reduce>();
    return op && op->kind == Reduce::Kind::mean && op->epilogue.empty() && op->over.keepdim &&
           !op->over.axes.empty() &&
           op->over.axes == axis_range(op->over.axes.front(), node.rank());
  };
  return Pattern::node(test, x);
}

int first_reduced_axis(Value mean) { return mean.as<Reduce>()->over.axes.front(); }

}  // namespace

void recover_norms(Graph& graph) {
  const Pattern x = Pattern::value(), epsilon = Pattern::number();
  const Pattern power = trailing_mean(x * x), v = power + epsilon;
  const Pattern normalized = x / sqrt(v) | x * (1 / sqrt(v) | pow(v, -0.5));
  const Pattern average = trailing_mean(x), centred = x - average;

  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    const auto norm = normalized.claim(node);
    if (!norm) return std::nullopt;
    const int axis = first_reduced_axis(norm->value(power));
    const auto raw = centred.claim(norm->value(x));
    const bool is_layer = raw && first_reduced_axis(raw->value(average)) == axis;
    return cast(normalize(is_layer ? Norm::Kind::layer : Norm::Kind::rms,
                          (is_layer ? raw : norm)->value(x), norm->number(epsilon), axis),
                node.dtype());
  });
}

}  // namespace ingot
