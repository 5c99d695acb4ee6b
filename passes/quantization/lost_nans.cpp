#include "passes/quantization/lost_nans.h"

#include <algorithm>
#include <ranges>

#include "ops/ops.h"

namespace ingot {
namespace {

bool calls(Value node, std::initializer_list<Fn> functions) {
  const auto* op = node.as<Elementwise>();
  return op && std::ranges::any_of(functions, [&](Fn fn) { return op->program.is_call(fn); });
}

bool may_drop_nans(Value node) {
  return calls(node, {Fn::where}) || node.dtype() == DType::boolean;
}

/// Masks and clamped inputs hold infinities on purpose.
bool may_drop_infinities(Value node) {
  return may_drop_nans(node) || node.as<Attention>() || node.as<Softmax>() ||
         calls(node, {Fn::exp, Fn::sigmoid, Fn::tanh, Fn::minimum, Fn::maximum});
}

std::set<int> sources_of(const std::vector<Value>& nodes, std::set<int> ids, bool (*stops)(Value)) {
  for (const Value node : std::views::reverse(nodes)) {
    if (!ids.contains(node.id()) || stops(node)) continue;
    for (const Value operand : node.operands()) ids.insert(operand.id());
  }
  return ids;
}

std::set<int> results_of(const std::vector<Value>& nodes, std::set<int> ids) {
  for (const Value node : nodes) {
    if (std::ranges::any_of(node.operands(), [&](Value x) { return ids.contains(x.id()); }))
      ids.insert(node.id());
  }
  return ids;
}

/// Adds zeros, or NaNs where the same entry of the input's batch is not finite.
Value with_probe(Value output, Value input) {
  Shape shape(output.rank(), 1);
  const auto batch =
      input.rank() > 0 ? std::ranges::find(output.shape(), input.size(0)) : output.shape().end();
  const bool is_batched = batch != output.shape().end();
  if (is_batched) shape[batch - output.shape().begin()] = input.size(0);
  const Dim rest = element_count(dims_between(input.shape(), is_batched ? 1 : 0, input.rank()));
  const Value nothing = sum(reshape(input, {is_batched ? input.size(0) : 1, rest}) * 0, {1});
  return output + cast(reshape(nothing, shape), output.dtype());
}

}  // namespace

void show_lost_nans(Graph& graph, const std::set<int>& bytes) {
  const std::vector<Value> nodes = graph.nodes();
  // The rounding itself has no clamp, since its cast saturates.
  const std::set<int> after = results_of(nodes, bytes),
                      with_nans = sources_of(nodes, bytes, may_drop_nans),
                      with_infinities = sources_of(nodes, bytes, may_drop_infinities);
  graph.set_origins({});
  for (auto [name, output] : graph.take_outputs()) {
    const bool can_show = is_float(output.dtype()) && after.contains(output.id());
    for (const auto& [input_name, input] : graph.inputs()) {
      if (!can_show || !is_float(input.dtype()) || !with_nans.contains(input.id())) continue;
      output =
          with_probe(output, with_infinities.contains(input.id()) ? input : clamp(input, -1, 1));
    }
    graph.output(name, output);
  }
}

}  // namespace ingot
