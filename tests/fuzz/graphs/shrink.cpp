#include "tests/fuzz/graphs/shrink.h"

namespace ingot::fuzz {
namespace {

size_t complexity(const Recipe& recipe) { return recipe.nodes.size() + recipe.outputs.size(); }

Recipe with_outputs(Recipe recipe, std::set<std::string> outputs) {
  recipe.outputs = std::move(outputs);
  return recipe;
}

/// All that read the node read `other` instead.
Recipe without_node(Recipe recipe, const std::string& name, const std::string& other) {
  for (Recipe::Node& node : recipe.nodes) std::ranges::replace(node.operands, name, other);
  if (recipe.outputs.erase(name) > 0) recipe.outputs.insert(other);
  return recipe;
}

/// The node becomes an input that holds its values.
Recipe with_input_for(Recipe recipe, const std::string& name) {
  const Graph graph = with_outputs(recipe, {name}).graph();
  const std::string input = 'X' + name.substr(1);
  recipe.inputs.emplace(input, graph.outputs().front().value.type());
  for (NamedTensors& round : recipe.rounds)
    round.emplace(input, evaluate_reference(graph, round).at(name));
  return without_node(std::move(recipe), name, input);
}

/// The valid recipes that are one step simpler, the simplest first.
std::vector<Recipe> simplifications(const Recipe& recipe) {
  std::vector<Recipe> all;
  const auto offer = [&](Recipe simpler) {
    simpler.prune();
    if (simpler.outputs.empty() || complexity(simpler) >= complexity(recipe)) return;
    try {
      const Graph graph = simpler.graph();
      for (const NamedTensors& round : simpler.rounds) evaluate_reference(graph, round);
      all.push_back(std::move(simpler));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its shapes no longer fit.
    }
  };
  for (const std::string& name : recipe.outputs) {
    std::set<std::string> others = recipe.outputs;
    others.erase(name);
    offer(with_outputs(recipe, others));
  }
  for (const Recipe::Node& node : recipe.nodes) {
    offer(with_outputs(recipe, {node.name}));
    offer(with_input_for(recipe, node.name));
    if (!node.operands.empty()) offer(without_node(recipe, node.name, node.operands.front()));
  }
  std::ranges::stable_sort(all, {}, complexity);
  return all;
}

std::optional<Failure> first_failure(std::span<const Recipe> recipes, const Subject& subject,
                                     size_t at_once) {
  for (size_t first = 0; first < recipes.size(); first += at_once) {
    const std::vector<Verdict> verdicts =
        judge(recipes.subspan(first, std::min(at_once, recipes.size() - first)), subject);
    for (size_t i = 0; i < verdicts.size(); ++i) {
      if (!verdicts[i].fault.empty()) return Failure{recipes[first + i], verdicts[i]};
    }
  }
  return std::nullopt;
}

}  // namespace

Failure shrink(Failure failure, const Subject& subject) {
  // A wrong answer leaves the other graphs of an artifact alone, and a crash does not.
  const size_t at_once = failure.verdict.output.empty() ? 3 : 24;
  while (auto smaller = first_failure(simplifications(failure.recipe), subject, at_once))
    failure = *std::move(smaller);
  return failure;
}

}  // namespace ingot::fuzz
