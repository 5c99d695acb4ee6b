#include "graph/states.h"

#include <algorithm>

#include "graph/op.h"

namespace ingot {
namespace {

Value find_port(const std::vector<NamedValue>& ports, std::string_view role,
                const std::string& name) {
  const auto found = std::ranges::find(ports, name, &NamedValue::name);
  if (found != ports.end()) return found->value;
  constexpr size_t most_listed = 8;
  std::vector<std::string> names;
  for (const NamedValue& port : std::span(ports).first(std::min(ports.size(), most_listed)))
    names.push_back(in_quotes(port.name));
  fail("there is no {} {} for a state, only {}{}", role, in_quotes(name), fmt::join(names, ", "),
       ports.size() > most_listed ? " and more" : "");
}

/// The sizes that the checks set equal to this one. A 1 comes last, since any broadcast allows it.
Shape equal_sizes(const Graph& graph, const Dim& size) {
  Shape found;
  for (const ShapeCheck& check : graph.checks()) {
    for (const Comparison& c : check.any_of) {
      if (!c.or_less && (c.left == size || c.right == size))
        found.push_back(c.left == size ? c.right : c.left);
    }
  }
  std::ranges::stable_partition(found, [](const Dim& other) { return other != 1; });
  return found;
}

}  // namespace

void check_state(const Graph& graph, const std::string& input, const std::string& output) {
  const Type &before = find_port(graph.inputs(), "input", input).type(),
             &after = find_port(graph.outputs(), "output", output).type();
  const auto may_follow = [](const Dim& old, const Dim& next) {
    return !old.is_static() || (!provably_lt(old, next) && !provably_lt(next, old));
  };
  if (before.dtype != after.dtype || !std::ranges::equal(before.shape, after.shape, may_follow))
    fail("output {} is {}, so it cannot become input {}, which is {}", in_quotes(output), after,
         in_quotes(input), before);
  if (std::ranges::count(graph.pinned_inputs(), input, &PinnedInput::name) > 0)
    fail("input {} decides shapes, so it cannot be a state", in_quotes(input));
  if (graph.states().size() + 1 == graph.outputs().size())
    fail("with {} as a state, the model would have no output left", in_quotes(output));
}

std::vector<StateValues> state_values(const Graph& graph) {
  const std::vector<NamedValue> inputs = graph.inputs(), outputs = graph.outputs();
  std::vector<StateValues> values;
  for (size_t left = graph.states().size(); left > 0; --left)
    values.push_back({inputs[inputs.size() - left].value, outputs[outputs.size() - left].value});
  return values;
}

Shape first_shape(const Graph& graph, const StateValues& state) {
  std::vector<NamedValue> inputs = graph.inputs();
  inputs.resize(inputs.size() - graph.states().size());
  const auto is_known = [&](const Dim& size) {
    return size.is_static() || std::ranges::any_of(inputs, [&](const NamedValue& input) {
             return std::ranges::count(input.value.shape(), size) > 0;
           });
  };
  Shape shape = state.input.shape();
  for (int axis = 0; Dim & size : shape) {
    const Dim& next = state.output.size(axis++);
    const bool grows = next != size && std::ranges::includes(next.symbols(), size.symbols());
    const Shape sources =
        joined({size}, grows ? Shape{} : joined({next}, equal_sizes(graph, size)));
    const auto known = std::ranges::find_if(sources, is_known);
    size = known == sources.end() ? size.range().min : *known;
  }
  return shape;
}

}  // namespace ingot
