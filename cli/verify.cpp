#include "compiler/verify.h"

#include "cli/options.h"

namespace ingot::cli {
namespace {

struct VerifyArguments {
  std::string model, artifact;
  InputOptions inputs;
};

void verify_model(const VerifyArguments& arguments) {
  const Manifest manifest = read_manifest(arguments.artifact);
  const Graph graph = load_as_compiled(arguments.model, manifest);
  const Artifact artifact(arguments.artifact);
  const NamedTensors inputs = arguments.inputs.load(manifest);
  bool passed = true;
  for (const OutputCheck& check : verify(graph, artifact, inputs)) {
    fmt::print("{} {}: {}\n", check.passed ? "ok  " : "FAIL", printable(check.name), check.detail);
    passed &= check.passed;
  }
  if (passed) return;
  std::fflush(stdout);
  fail("{} does not compute what {} says\n{}", arguments.artifact, arguments.model,
       locate_difference(graph, artifact, inputs));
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
  command.footer("Example: ingot verify model.onnx out --dim batch=37");
  command.callback([arguments] { verify_model(*arguments); });
}

}  // namespace ingot::cli
