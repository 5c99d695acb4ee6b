#include "tests/fuzz/graphs/shrink.h"

namespace ingot::fuzz {
namespace {

size_t complexity(const Specimen& specimen) {
  return specimen.nodes.size() + specimen.outputs.size();
}

Specimen with_outputs(Specimen specimen, std::set<std::string> outputs) {
  specimen.outputs = std::move(outputs);
  return specimen;
}

/// All that read the node read `other` instead.
Specimen without_node(Specimen specimen, const std::string& name, const std::string& other) {
  for (Specimen::Node& node : specimen.nodes) std::ranges::replace(node.operands, name, other);
  if (specimen.outputs.erase(name) > 0) specimen.outputs.insert(other);
  return specimen;
}

/// The node becomes an input that holds its values.
Specimen with_input_for(Specimen specimen, const std::string& name) {
  const Graph graph = with_outputs(specimen, {name}).graph();
  const std::string input = 'X' + name.substr(1);
  specimen.inputs.emplace(input, graph.outputs().front().value.type());
  for (NamedTensors& round : specimen.rounds)
    round.emplace(input, evaluate_reference(graph, round).at(name));
  return without_node(std::move(specimen), name, input);
}

/// The valid specimens that are one step simpler, the simplest first.
std::vector<Specimen> simplifications(const Specimen& specimen) {
  std::vector<Specimen> all;
  const auto offer = [&](Specimen simpler) {
    simpler.prune();
    if (simpler.outputs.empty() || complexity(simpler) >= complexity(specimen)) return;
    try {
      const Graph graph = simpler.graph();
      for (const NamedTensors& round : simpler.rounds) evaluate_reference(graph, round);
      all.push_back(std::move(simpler));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its shapes no longer fit.
    }
  };
  for (const std::string& name : specimen.outputs) {
    std::set<std::string> others = specimen.outputs;
    others.erase(name);
    offer(with_outputs(specimen, others));
  }
  for (const Specimen::Node& node : specimen.nodes) {
    offer(with_outputs(specimen, {node.name}));
    offer(with_input_for(specimen, node.name));
    if (!node.operands.empty()) offer(without_node(specimen, node.name, node.operands.front()));
  }
  std::ranges::stable_sort(all, {}, complexity);
  return all;
}

std::optional<Failure> first_failure(std::span<const Specimen> specimens, const Subject& subject,
                                     size_t at_once) {
  for (size_t first = 0; first < specimens.size(); first += at_once) {
    const std::vector<Verdict> verdicts =
        judge(specimens.subspan(first, std::min(at_once, specimens.size() - first)), subject);
    for (size_t i = 0; i < verdicts.size(); ++i) {
      if (!verdicts[i].fault.empty()) return Failure{specimens[first + i], verdicts[i]};
    }
  }
  return std::nullopt;
}

}  // namespace

Failure shrink(Failure failure, const Subject& subject) {
  // A wrong answer leaves the other graphs of an artifact alone, and a crash does not.
  const size_t at_once = failure.verdict.output.empty() ? 3 : 24;
  while (auto smaller = first_failure(simplifications(failure.specimen), subject, at_once))
    failure = *std::move(smaller);
  return failure;
}

}  // namespace ingot::fuzz
