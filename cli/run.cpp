#include <spdlog/spdlog.h>

#include "artifact/whole_function.h"
#include "cli/options.h"
#include "frontends/tensor_folder.h"
#include "profiler/first_nan.h"

namespace ingot::cli {
namespace {

struct RunArguments {
  std::string artifact, outputs;
  InputOptions inputs;
  LoadOptions load;
  bool finds_nan = false;
};

void run_model(const RunArguments& arguments) {
  const Manifest manifest = read_manifest(arguments.artifact);
  const NamedTensors inputs = arguments.inputs.load(manifest);
  const NamedTensors outputs = run_whole(arguments.artifact, inputs, arguments.load);
  const auto places = write_tensor_folder(arguments.outputs, outputs);
  for (const Port& port : manifest.outputs)
    fmt::print("{}  {}\n", places.at(port.name), outputs.at(port.name).type());
  if (!arguments.finds_nan) return;
  if (const auto nan = find_first_nan(Artifact(arguments.artifact), inputs, arguments.load))
    throw Error(*nan);
  spdlog::info("no input and no step's result holds a NaN");
}

}  // namespace

void add_run(CLI::App& app) {
  const auto arguments = std::make_shared<RunArguments>();
  CLI::App& command = *app.add_subcommand("run", "Run an artifact on .npy files");
  add_artifact_argument(command, arguments->artifact);
  command
      .add_option("--inputs", arguments->inputs.folder, "One NAME.npy per input, or an .npz file")
      ->required()
      ->check(not_empty())
      ->type_name("FOLDER");
  command
      .add_option("--outputs", arguments->outputs,
                  "A folder for one NAME.npy per output, or an .npz file")
      ->required()
      ->check(not_empty())
      ->type_name("FOLDER");
  add_threads_option(command, arguments->load.threads);
  add_variant_option(command, arguments->load.max_variant);
  command.add_option("--seed", arguments->load.seed, "Of the model's random numbers (default: 0)")
      ->type_name("N");
  command.add_flag("--find-nan", arguments->finds_nan,
                   "Then run step by step, and fail at the first kernel that gives a NaN");
  command.footer(
      "In a file's name, each character outside [A-Za-z0-9_.-] becomes '_', unless two names would "
      "then be one.");
  command.callback([arguments] { run_model(*arguments); });
}

}  // namespace ingot::cli
