#include <spdlog/spdlog.h>
#include <spdlog/stopwatch.h>

#include "cli/options.h"
#include "compiler/replace_weights.h"

namespace ingot::cli {
namespace {

struct WeightsArguments {
  std::string artifact, source, output;
};

void put_weights(const WeightsArguments& arguments) {
  const spdlog::stopwatch watch;
  const Artifact old(arguments.artifact);
  const Manifest manifest = read_manifest(old.folder());
  const NamedTensors weights = load_weights(old, arguments.source);
  const Artifact artifact = replace_weights(old, weights, arguments.output);
  const auto is_replaced = [&](const Manifest::Weight& weight) {
    return weight.is_replaceable && weights.contains(weight.port.name);
  };
  spdlog::info("replaced {} of {} weights in {:.2f} s",
               std::ranges::count_if(manifest.weights, is_replaced),
               std::ranges::count_if(manifest.weights, &Manifest::Weight::is_replaceable),
               watch.elapsed().count());
  fmt::print("{}\n", (artifact.folder() / manifest.weights_file).string());
}

}  // namespace

void add_weights(CLI::App& app) {
  const auto arguments = std::make_shared<WeightsArguments>();
  CLI::App& command =
      *app.add_subcommand("weights", "Put other weights into a --replaceable artifact");
  add_artifact_argument(command, arguments->artifact);
  command
      .add_option(
          "SOURCE", arguments->source,
          "A model of the same structure, or a .safetensors or .npz file with some of the weights")
      ->required()
      ->type_name("");
  command
      .add_option("-o,--output", arguments->output,
                  "The new artifact's folder: new, empty, or an older artifact")
      ->required()
      ->type_name("NEW_DIR");
  command.footer("Example: ingot weights out fine_tuned.onnx -o out_2");
  command.callback([arguments] { put_weights(*arguments); });
}

}  // namespace ingot::cli
