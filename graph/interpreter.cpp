#include "graph/interpreter.h"

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "graph/op.h"
#include "runtime/float_mode.h"

namespace ingot {
namespace {

void bind_input(const NamedValue& input, const Tensor& given, Sizes& sizes) {
  const Type& type = input.value.type();
  bool fits = given.dtype() == type.dtype && given.rank() == type.rank();
  for (int axis = 0; fits && axis < type.rank(); ++axis) {
    const Dim& dim = type.shape[axis];
    const int64_t size = given.shape()[axis];
    if (const auto symbol = dim.symbol_name()) sizes.try_emplace(*symbol, size);
    fits = dim.evaluate(sizes) == size && size >= dim.range().min && size <= dim.range().max;
  }
  if (!fits)
    fail("input {} is {}, but the model takes {}", in_quotes(input.name), given.type(), type);
}

/// The nodes whose results reach a comparison, a truncation or a sine. There f64 is no better than
/// the f32 that the model asks for: log(2) / log(16) * 8 is 2 in f32, and just below it in f64.
std::unordered_set<int> before_edges(const std::vector<Value>& nodes) {
  std::unordered_set<int> found;
  for (const Value node : std::views::reverse(nodes)) {
    if (!node.op().has_edges() && !found.contains(node.id())) continue;
    for (const Value operand : node.operands()) {
      if (is_float(operand.dtype())) found.insert(operand.id());
    }
  }
  return found;
}

}  // namespace

void refuse_value_for(const std::string& constant_input) {
  fail(
      "input {} has an initializer, so it is a constant and takes no value; leave it out, or "
      "remove the initializer from the model and compile again",
      in_quotes(constant_input));
}

void refuse_values_for(const std::vector<std::string>& constant_inputs, const NamedTensors& given) {
  for (const std::string& name : constant_inputs) {
    if (given.contains(name)) refuse_value_for(name);
  }
}

NamedTensors evaluate_reference(const Graph& graph, const NamedTensors& inputs) {
  return evaluate_observed(graph, inputs, [](Value, const Tensor&) {});
}

NamedTensors evaluate_observed(const Graph& graph, const NamedTensors& inputs,
                               const NodeObserver& observe) {
  const StandardFloatMode mode;
  refuse_values_for(graph.constant_inputs(), inputs);
  Sizes sizes;
  std::unordered_map<int, Tensor> values;
  for (const NamedValue& input : graph.inputs()) {
    const auto given = inputs.find(input.name);
    if (given == inputs.end()) fail("input {} is missing", in_quotes(input.name));
    bind_input(input, given->second, sizes);
    values.emplace(input.value.id(), given->second);
  }
  for (const PinnedInput& pinned : graph.pinned_inputs()) {
    if (inputs.at(pinned.name).to_vector<int64_t>() != pinned.elements)
      throw Error(pinned.message());
  }
  for (const ShapeCheck& check : graph.checks()) {
    if (!check.holds(sizes)) fail("{} (with {})", check.message, sizes);
  }

  const std::vector<Value> nodes = graph.nodes();
  const std::unordered_set<int> rounded = before_edges(nodes);
  std::unordered_map<int, int> reads_left;
  for (const Value node : nodes) {
    for (const Value operand : node.operands()) ++reads_left[operand.id()];
  }
  for (const Value node : nodes) {
    if (values.contains(node.id())) continue;
    std::vector<Tensor> operands;
    for (const Value operand : node.operands()) {
      operands.push_back(values.at(operand.id()));
      if (--reads_left[operand.id()] == 0 && !operand.is_output()) values.erase(operand.id());
    }
    Tensor result =
        in_context(node_label(node), [&] { return node.op().evaluate({operands, sizes}); });
    expect(result.shape() == evaluate(node.shape(), sizes), "a result of the inferred shape");
    if (rounded.contains(node.id()) && result.dtype() == DType::f64)
      result = result.cast(DType::f32);
    observe(node, result);
    values.emplace(node.id(), result);
  }

  NamedTensors outputs;
  for (const auto& [name, value] : graph.outputs())
    outputs.emplace(name, values.at(value.id()).cast(value.dtype()));
  return outputs;
}

}  // namespace ingot
