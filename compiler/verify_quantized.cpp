#include "compiler/verify_quantized.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "artifact/outside_run.h"
#include "artifact/whole_function.h"
#include "backends/backend.h"
#include "compiler/lowest_precision.h"
#include "compiler/narrowing.h"
#include "ops/dequantize.h"
#include "ops/elementwise.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "passes/pipeline.h"
#include "profiler/distance.h"
#include "profiler/step_results.h"

namespace ingot {
namespace {

std::optional<Samples> samples_of(const Manifest& manifest, const Graph& model,
                                  const fs::path& moved) {
  if (manifest.calibration.empty()) return std::nullopt;
  return in_context(
      "the artifact is checked against the samples that calibrated it (see --calibrate)", [&] {
        Samples samples(moved.empty() ? fs::path(manifest.calibration) : moved, model);
        if (samples.hash() != manifest.calibration_hash) fail("these are others");
        return samples;
      });
}

class StepChecker {
 public:
  StepChecker(const Graph& graph, const Manifest& manifest)
      : graph_(graph),
        manifest_(manifest),
        lowest_(lowest_precisions(graph, arithmetic_of(manifest))) {}

  void record(const Artifact& artifact, const NamedTensors& inputs, const LoadOptions& options) {
    const std::vector<Step> steps = make_plan(graph_, manifest_.target).steps;
    if (!std::ranges::equal(steps, manifest_.steps, {}, &Step::operations,
                            &Manifest::Step::operations)) {
      fault_ = "its steps are not this model's; another model or another version of ingot made it";
      return;
    }
    visit_step_results(artifact, inputs, options, [&](int i, const Tensor& got) {
      if (steps[i].operations.front() != "copy") results_[steps[i].node].emplace_back(i, got);
      return true;
    });
  }

  /// The reference's outputs, given the results that were recorded.
  NamedTensors follow(const NamedTensors& inputs) {
    return evaluate_observed(
        graph_, inputs, [](Value, const Tensor&) {},
        [&](Value node, const std::vector<Tensor>& operands, const Sizes& sizes) {
          return check(node, node.op().evaluate({operands, sizes}));
        });
  }

  const std::string& fault() const { return fault_; }
  /// A projection rounds its norm's result unseen, where the reference may round otherwise.
  Precision precision_of(Value node) const {
    return manifest_.states.empty() ? lowest_.at(node.id())
                                    : std::max<Precision>(lowest_.at(node.id()), DType::f16);
  }

 private:
  Tensor check(Value node, const Tensor& want) {
    auto& turns = results_[node.id()];
    if (turns.empty() || !fault_.empty() || turns.front().second.size() != want.size()) return want;
    const auto [step, flat] = turns.front();
    turns.pop_front();
    const Tensor got = flat.reshaped(want.shape());
    const Epilogue* program =
        node.as<Elementwise>() ? &node.as<Elementwise>()->program : node.op().epilogue();
    const OutputCheck verdict =
        program && program->has_edges()
            ? compare_rounded("", got, want.cast(got.dtype()), precision_of(node),
                              node.as<Pool>() || node.as<Reduce>())
            : compare_output("", got, want.cast(got.dtype()), precision_of(node));
    if (!verdict.passed)
      fault_ = fmt::format("the difference starts in {}: {}", step_label(manifest_, step),
                           verdict.detail);
    return got;
  }

  const Graph& graph_;
  const Manifest& manifest_;
  const std::unordered_map<int, Precision> lowest_;
  std::map<int, std::deque<std::pair<int, Tensor>>>
      results_;  // A step's, for each turn of its loops.
  std::string fault_;
};

/// Steps are checked against the graph that the passes made, so only this notices a wrong pass.
bool is_unrelated(const Tensor& got, const Tensor& want) {
  if (!is_float(want.dtype()) || got.shape() != want.shape()) return false;
  const std::vector<double> x = got.to_vector<double>(), y = want.to_vector<double>();
  double errors = 0, squares = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    errors += (x[i] - y[i]) * (x[i] - y[i]);
    squares += y[i] * y[i];
  }
  // Blocks of subnormal activations have no scale, and become zeros.
  return errors > squares / 9 + std::pow(std::numeric_limits<float>::min(), 2);
}

std::vector<LayerError> measure_layers(Graph measuring, const NarrowKernels& kernels,
                                       const NamedTensors& inputs) {
  lower_quantized(measuring, kernels);
  std::vector<LayerError> layers;
  for (const auto& [name, error] : evaluate_reference(measuring, inputs)) {
    if (const double number = error.to_vector<double>().front(); std::isfinite(number))
      layers.push_back({name, number});
  }
  std::ranges::stable_sort(layers, std::greater(), &LayerError::error);
  return layers;
}

}  // namespace

bool rounds_activations(const Graph& model) {
  return std::ranges::any_of(model.nodes(), [](Value node) {
    if (const auto* op = node.as<Dequantize>()) return op->encoding.rounds_activations;
    // Bytes that nothing reads are a float model's result.
    return node.op().has_edges() && !node.users().empty() &&
           (is_narrow_integer(node.dtype()) || node.dtype() == DType::f8);
  });
}

Verification verify_quantized(const Graph& model, const Artifact& artifact,
                              const NamedTensors& inputs, const LoadOptions& options,
                              const fs::path& calibration) {
  const Manifest manifest = read_manifest(artifact.folder(), options.max_variant);
  const NamedTensors got = run_whole(artifact.folder(), inputs, options);
  const std::optional<Samples> samples = samples_of(manifest, model, calibration);
  Verification verdict;
  Narrowing narrowing = narrowing_of(manifest, samples);
  narrowing.take_layer_errors = [&](Graph measuring) {
    verdict.layers = measure_layers(std::move(measuring), narrowing.kernels, inputs);
  };
  Graph compiled = model;
  optimize(compiled, manifest.precision, {}, manifest.is_replaceable, narrowing);
  StepChecker checker(compiled, manifest);
  if (const auto runner = outside_runner(manifest.target); !runner || runner->is_native)
    checker.record(artifact, inputs, options);
  const NamedTensors followed = checker.follow(inputs), exact = evaluate_reference(model, inputs);
  for (const auto& [name, value] : compiled.outputs()) {
    OutputCheck check{name, false,
                      got.contains(name) ? checker.fault() : "the artifact has no such output"};
    if (check.detail.empty())
      check = compare_output(name, got.at(name), followed.at(name), checker.precision_of(value));
    if (check.passed && !manifest.quantize && is_unrelated(got.at(name), exact.at(name))) {
      check = {name, false,
               fmt::format("it is further from the model than rounding explains: {}",
                           describe_distance(got.at(name), exact.at(name)))};
    }
    if (!check.passed && manifest.is_replaceable && samples)
      check.detail +=
          "; replaced weights keep the ranges of the compile, which verify cannot find from them";
    if (check.passed) {
      check.detail = fmt::format("the kernels compute the quantised graph; from the {}: {}",
                                 manifest.quantize ? "float model" : "model in float64",
                                 describe_distance(got.at(name), exact.at(name)));
    }
    verdict.checks.push_back(check);
  }
  return verdict;
}

}  // namespace ingot
