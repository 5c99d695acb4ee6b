#include "frontends/outputs.h"

#include "frontends/spelling.h"
#include "ops/slice.h"

namespace ingot {
namespace {

Value last_position(const std::string& name, Value x, int64_t axis) {
  const std::string origin = "the last position of " + name;
  x.graph().set_origins({origin});
  return in_context(printable(origin), [&] {
    return x.graph().add(Slice{normalize_axis(axis, x.rank()), x.size(axis) - 1, 1}, {x});
  });
}

}  // namespace

void check_is_output(const std::string& name, const std::vector<std::string_view>& outputs) {
  constexpr size_t most_listed = 8;
  if (std::ranges::count(outputs, name) > 0) return;
  const auto listed = std::span(outputs).first(std::min(outputs.size(), most_listed));
  fail("there is no output {}, only {}{}{}", in_quotes(name),
       printable(fmt::to_string(fmt::join(listed, ", "))),
       listed.size() < outputs.size() ? " and more" : "", did_you_mean(name, outputs));
}

void select_outputs(Graph& graph, const std::vector<std::string>& keep,
                    const std::map<std::string, int64_t>& last) {
  if (keep.empty() && last.empty()) return;
  const std::vector<NamedValue> outputs = graph.take_outputs();
  std::vector<std::string_view> names;
  names.reserve(outputs.size());
  for (const NamedValue& output : outputs) names.emplace_back(output.name);
  for (const std::string& name : keep) check_is_output(name, names);
  const auto is_state = [&](std::string_view name) {
    return std::ranges::count(graph.states(), name, &StateLink::output) > 0;
  };
  std::erase_if(names, [&](std::string_view name) {
    return !keep.empty() && std::ranges::count(keep, name) == 0 && !is_state(name);
  });
  if (std::ranges::all_of(names, is_state))
    fail("only states are kept, so the model would have no output");
  for (const auto& [name, axis] : last) {
    if (is_state(name)) fail("output {} is a state, which is kept whole", in_quotes(name));
    const auto check = [&] { check_is_output(name, names); };
    keep.empty() ? check() : in_context("among the outputs that are kept", check);
  }

  for (const auto& [name, value] : outputs) {
    if (std::ranges::count(names, name) == 0) continue;
    const auto axis = last.find(name);
    graph.output(name, axis == last.end() ? value : last_position(name, value, axis->second));
  }
  graph.set_origins({});
  graph.erase_unused();
}

}  // namespace ingot
