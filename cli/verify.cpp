#include "compiler/verify.h"

#include "cli/options.h"
#include "compiler/verify_quantized.h"

namespace ingot::cli {
namespace {

struct VerifyArguments {
  std::string model, artifact, calibration;
  InputOptions inputs;
  LoadOptions load;
};

void print_worst_layers(std::span<const LayerError> layers) {
  constexpr size_t most_shown = 8;
  if (layers.empty()) return;
  fmt::print(
      "\nOf {} quantised layers, these add the largest errors; `compile --keep-float NODE` exempts "
      "one:\n",
      layers.size());
  for (const auto& [name, error] : layers.first(std::min(layers.size(), most_shown)))
    fmt::print("{:7.2f}%  {}\n", 100 * error, printable(name));
}

void verify_model(const VerifyArguments& arguments) {
  const Manifest manifest = read_manifest(arguments.artifact);
  const Graph graph = load_as_compiled(arguments.model, manifest);
  const Artifact artifact(arguments.artifact);
  const NamedTensors inputs = arguments.inputs.load(manifest);
  bool passed = true;
  const Verification found =
      verify_in_full(graph, artifact, inputs, arguments.load, arguments.calibration);
  for (const OutputCheck& check : found.checks) {
    fmt::print("{} {}: {}\n", check.passed ? "ok  " : "FAIL", printable(check.name), check.detail);
    passed &= check.passed;
  }
  if (passed) return print_worst_layers(found.layers);
  std::fflush(stdout);
  fail("{} does not compute what {} says\n{}", arguments.artifact, arguments.model,
       locate_difference(graph, artifact, inputs, arguments.load));
}

}  // namespace

void add_verify(CLI::App& app) {
  const auto arguments = std::make_shared<VerifyArguments>();
  CLI::App& command =
      *app.add_subcommand("verify", "Compare an artifact with its model, evaluated in float64");
  command.add_option("MODEL", arguments->model, "The .onnx or .yaml file that was compiled")
      ->required()
      ->type_name("");
  add_artifact_argument(command, arguments->artifact);
  arguments->inputs.add_to(command);
  add_variant_option(command, arguments->load.max_variant);
  command
      .add_option("--calibrate", arguments->calibration,
                  "The samples of the compile, if they have moved")
      ->check(not_empty())
      ->type_name("FOLDER");
  command.footer("Example: ingot verify model.onnx out --dim batch=37");
  command.callback([arguments] { verify_model(*arguments); });
}

}  // namespace ingot::cli
