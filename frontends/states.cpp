#include "frontends/states.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "graph/error.h"

namespace ingot {
namespace {

/// What exporters call the output that follows this input.
std::vector<std::string> names_of_next(const std::string& input) {
  std::vector<std::string> names;
  for (const std::string_view past : {"past_key_values", "past_key_value", "past"}) {
    if (const size_t at = input.find(past); at != std::string::npos)
      names.push_back(std::string(input).replace(at, past.size(), "present"));
  }
  if (input.find("state") != std::string::npos || input.find("cache") != std::string::npos) {
    for (const char* suffix : {"N", "_out", "_next"}) names.push_back(input + suffix);
    for (const char* prefix : {"new_", "next_", "updated_", "present_"})
      names.push_back(prefix + input);
  }
  return names;
}

}  // namespace

void pair_usual_states(Graph& graph) {
  constexpr size_t most_logged = 4;
  const std::vector<NamedValue> outputs = graph.outputs();
  std::vector<std::string> pairs;
  for (const auto& [input, value] : graph.inputs()) {
    for (const std::string& output : names_of_next(input)) {
      if (std::ranges::count(outputs, output, &NamedValue::name) == 0 ||
          std::ranges::count(graph.states(), input, &StateLink::input) > 0 ||
          std::ranges::count(graph.states(), output, &StateLink::output) > 0)
        continue;
      graph.state(input, output);
      pairs.push_back(printable(fmt::format("{}={}", input, output)));
    }
  }
  if (graph.states().empty())
    fail(
        "no input is named like the past of an output, as 'past.0' is of 'present.0'; name the "
        "pairs with --state INPUT=OUTPUT");
  const size_t count = pairs.size();
  if (count > most_logged) {
    pairs.erase(pairs.begin() + 2, pairs.end() - 1);
    pairs.insert(pairs.end() - 1, "...");
  }
  spdlog::info("{} state{} paired by name: {}", count, count == 1 ? " is" : "s are",
               fmt::join(pairs, ", "));
}

}  // namespace ingot
