// Compiles the graph again, up to its plan, so that each step has a node to be compared with.
#include "compiler/lowest_precision.h"
#include "compiler/narrowing.h"
#include "compiler/verify.h"
#include "compiler/verify_quantized.h"
#include "passes/pipeline.h"
#include "profiler/step_results.h"

namespace ingot {
namespace {

struct Stage {
  std::string_view pass;
  Graph graph;
};

class Locator {
 public:
  Locator(const Graph& model, const Artifact& artifact, const NamedTensors& inputs,
          const LoadOptions& options)
      : artifact_(artifact),
        inputs_(inputs),
        options_(options),
        precisions_(output_precisions(model, arithmetic_of(manifest_))),
        want_(evaluate_reference(model, inputs)) {
    Graph graph = model;
    optimize(
        graph, manifest_.precision,
        [&](std::string_view pass, const Graph& after) { stages_.push_back({pass, after}); },
        manifest_.is_replaceable, narrowing_of(manifest_, std::nullopt));
  }

  std::string locate() const {
    if (gives_the_answers(stages_.back())) return first_wrong_step();
    const auto wrong = std::ranges::partition_point(
        stages_, [&](const Stage& stage) { return gives_the_answers(stage); });
    return first_changed_node(wrong[-1].graph, *wrong);
  }

 private:
  bool gives_the_answers(const Stage& stage) const {
    return std::ranges::all_of(evaluate_reference(stage.graph, inputs_), [&](const auto& output) {
      const auto& [name, got] = output;
      return compare_output(name, got, want_.at(name), precisions_.at(name)).passed;
    });
  }

  std::string first_wrong_step() const {
    const Graph& graph = stages_.back().graph;
    const std::vector<Step> steps = make_plan(graph, manifest_.target).steps;
    std::map<int, std::vector<Tensor>> results;  // One for each turn of the loops around it.
    for (const Step& step : steps) results[step.node];
    evaluate_observed(graph, inputs_, [&](Value node, const Tensor& result) {
      if (results.contains(node.id())) results[node.id()].push_back(result.cast(node.dtype()));
    });
    for (const auto& [name, input] : graph.inputs()) results[input.id()] = {inputs_.at(name)};
    std::map<int, size_t> turns;
    const auto lowest = lowest_precisions(graph, arithmetic_of(manifest_));
    std::string found = "each step is within the tolerance, but the outputs are not";
    visit_step_results(artifact_, inputs_, options_, [&](int i, const Tensor& got) {
      const std::string label = step_label(manifest_, i);
      const bool is_known =
          i < std::ssize(steps) && steps[i].operations == manifest_.steps[i].operations;
      // A copy need not be made each time that its node runs.
      if (is_known && manifest_.has_flow && steps[i].operations.front() == "copy") return true;
      const size_t turn = turns[i]++;
      if (!is_known || turn >= results.at(steps[i].node).size() ||
          results.at(steps[i].node)[turn].size() != got.size()) {
        found = fmt::format(
            "the difference starts in {}, which this model does not have; another model or another "
            "version of ingot made the artifact",
            label);
        return false;
      }
      const int node = steps[i].node;
      const OutputCheck check =
          compare_output("", got, results.at(node)[turn].reshaped(got.shape()), lowest.at(node));
      if (!check.passed)
        found = fmt::format("the difference starts in {}: {}", label, check.detail);
      return check.passed;
    });
    return found;
  }

  /// A pass's nodes are new, so they are paired with the old ones by their origins.
  std::string first_changed_node(const Graph& before, const Stage& after) const {
    using Results = std::map<std::vector<std::string>, Tensor>;
    const auto last_results = [&](const Graph& graph) {
      Results results;
      evaluate_observed(graph, inputs_, [&](Value node, const Tensor& result) {
        if (!node.origins().empty()) results[node.origins()] = result.cast(node.dtype());
      });
      return results;
    };
    const Results want = last_results(before), got = last_results(after.graph);
    std::string cause = after.pass == "set_precision"
                            ? fmt::format("the rounding to {} causes it", *manifest_.precision)
                            : fmt::format("the pass {} causes it", after.pass);
    const auto of_nodes = lowest_precisions(after.graph, arithmetic_of(manifest_));
    std::map<std::vector<std::string>, Precision> lowest;
    for (const Value node : after.graph.nodes())
      lowest[node.origins()] = std::max<Precision>(of_nodes.at(node.id()), DType::f32);
    for (const Value node : after.graph.nodes()) {
      const auto old = want.find(node.origins());
      if (old == want.end() || !got.contains(old->first) ||
          old->second.shape() != got.at(old->first).shape())
        continue;
      const OutputCheck check = compare_output("", got.at(old->first).cast(old->second.dtype()),
                                               old->second, lowest.at(node.origins()));
      if (!check.passed) {
        return fmt::format("the difference starts in {}: {}; {}", place_of(node), check.detail,
                           cause);
      }
    }
    return cause;
  }

  std::string place_of(Value node) const {
    for (int i = 0; i < std::ssize(manifest_.steps); ++i) {
      if (std::ranges::count(manifest_.steps[i].origins, node.origins().front()) > 0)
        return step_label(manifest_, i);
    }
    return node_label(node);
  }

  const Artifact& artifact_;
  const NamedTensors& inputs_;
  const LoadOptions& options_;
  const Manifest manifest_ = read_manifest(artifact_.folder(), options_.max_variant);
  std::map<std::string, Precision> precisions_;
  NamedTensors want_;
  std::vector<Stage> stages_;
};

}  // namespace

std::string locate_difference(const Graph& graph, const Artifact& artifact,
                              const NamedTensors& inputs, const LoadOptions& options) try {
  const Manifest manifest = read_manifest(artifact.folder(), options.max_variant);
  Graph selected = graph;
  choose_as_compiled(selected, manifest);
  if (manifest.quantize || rounds_activations(selected))
    return "the line of each output says where the difference starts";
  return Locator(selected, artifact, inputs, options).locate();
} catch (const Error& error) {
  return fmt::format("where the difference starts is not known: {}", error.what());
}

}  // namespace ingot
