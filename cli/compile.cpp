#include <spdlog/spdlog.h>
#include <spdlog/stopwatch.h>

#include <charconv>

#include "cli/options.h"
#include "compiler/compile.h"
#include "frontends/model.h"

namespace ingot::cli {
namespace {

struct CompileArguments {
  std::string model, output, precision, weights, dump_passes, tuning_db, quantize, calibration,
      cache_type;
  DimRanges dims;
  std::set<std::string> split_dims;
  CompileOptions options;
};

void add_tuning_options(CLI::App& command, CompileArguments& arguments) {
  TuningOptions& tuning = arguments.options.tuning;
  CLI::Option* tune = command
                          .add_option("--tune", tuning.seconds,
                                      "Spend up to this long measuring kernels on this machine")
                          ->check(seconds_up_to(1e6))
                          ->type_name("SECONDS");
  CLI::Option* database =
      command
          .add_option("--tuning-db", arguments.tuning_db,
                      "Where results are kept and found (default: in the cache folder)")
          ->type_name("FILE");
  command.add_flag("--allow-blas", tuning.allow_blas,
                   "Let tuning pick OpenBLAS; the library then needs it");
  command.add_flag("--untuned", tuning.ignore_database, "Use no stored tuning results")
      ->excludes(tune, database);
}

/// A name may have colons of its own.
void parse_last_option(const std::string& text, std::map<std::string, int64_t>& last) {
  const size_t colon = text.rfind(':');
  const char* const text_end = text.data() + text.size();
  int64_t axis = 0;
  const auto [end, error] = std::from_chars(text.data() + (colon + 1), text_end, axis);
  if (colon == 0 || colon == std::string::npos || error != std::errc() || end != text_end)
    throw CLI::ValidationError("--last", in_quotes(text) + " is not OUTPUT:AXIS");
  if (!last.emplace(text.substr(0, colon), axis).second)
    throw CLI::ValidationError("--last", in_quotes(text.substr(0, colon)) + " is given twice");
}

void add_output_options(CLI::App& command, CompileOptions& options) {
  command.add_option("--keep", options.keep, "Compile only the outputs that are named so")
      ->type_name("OUTPUT")
      ->allow_extra_args(false);
  const auto parse = [&options](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) parse_last_option(text, options.last);
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--last", parse, "Compute only the last position of an output along an axis")
      ->type_name("OUTPUT:AXIS")
      ->allow_extra_args(false);
}

void add_state_options(CLI::App& command, CompileArguments& arguments) {
  const auto parse = [&options = arguments.options](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const size_t equals = text.find('=');
      if (text == "auto")
        options.auto_state = true;
      else if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
        throw CLI::ValidationError("--state",
                                   in_quotes(text) + " is neither auto nor INPUT=OUTPUT");
      else if (!options.state.emplace(text.substr(0, equals), text.substr(equals + 1)).second)
        throw CLI::ValidationError("--state",
                                   in_quotes(text.substr(0, equals)) + " is given twice");
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--state", parse,
          "Keep that output as this input of the next run; auto pairs past with present")
      ->type_name("auto|INPUT=OUTPUT")
      ->allow_extra_args(false);
  command
      .add_option("--cache-type", arguments.cache_type,
                  "What attention's caches among the states are kept in")
      ->check(CLI::IsMember({"f32", "f16", "bf16"}, CLI::ignore_case).description(""))
      ->type_name("f32|f16|bf16");
}

void add_quantization_options(CLI::App& command, CompileArguments& arguments) {
  CLI::Option* mode =
      command.add_option("--quantize", arguments.quantize, "Narrow the weights of a float model")
          ->check(CLI::IsMember({"f16", "int8", "int4", "fp8"}, CLI::ignore_case).description(""))
          ->type_name("f16|int8|int4|fp8");
  command
      .add_option("--calibrate", arguments.calibration,
                  "Improve that with samples: input folders, or .npz files")
      ->check(not_empty())
      ->needs(mode)
      ->type_name("FOLDER");
  command
      .add_option("--keep-float", arguments.options.keep_float,
                  "Leave the layer of this node as it is")
      ->needs(mode)
      ->type_name("NODE")
      ->allow_extra_args(false);
}

void compile_model(CompileArguments arguments) {
  const spdlog::stopwatch watch;
  CompileOptions& options = arguments.options;
  options.output = arguments.output;
  options.precision = parse_dtype(arguments.precision);
  if (!arguments.weights.empty()) {
    options.weights = lower_case(arguments.weights) == "external" ? WeightStorage::external
                                                                  : WeightStorage::embedded;
  }
  options.quantize = parse_quantization(lower_case(arguments.quantize));
  options.calibration = arguments.calibration;
  options.dump_passes = arguments.dump_passes;
  options.tuning.database = arguments.tuning_db;
  options.cache_type = parse_dtype(arguments.cache_type);
  // The outputs of states are kept too, and which those are is not known yet.
  const bool has_state = options.auto_state || !options.state.empty();
  const Artifact artifact =
      compile(load_model(arguments.model, arguments.dims, arguments.split_dims,
                         has_state ? std::vector<std::string>{} : options.keep),
              options);

  const Manifest manifest = read_manifest(artifact.folder());
  const fs::path library =
      artifact.folder() / backend_of(manifest.target).main_file(manifest.name, manifest.target);
  std::error_code is_replaced;  // By another compile, a moment ago.
  const uintmax_t bytes = fs::file_size(library, is_replaced);
  std::string size = is_replaced ? "since replaced" : human_bytes(static_cast<double>(bytes));
  if (!manifest.weights_file.empty())
    size += fmt::format(", and {} in {}", human_bytes(static_cast<double>(manifest.weight_bytes)),
                        manifest.weights_file);
  spdlog::info("compiled {} for {} in {:.2f} s: {} steps, {}", arguments.model,
               manifest.target.name, watch.elapsed().count(), manifest.steps.size(), size);
  fmt::print("{}\n", library.string());
}

}  // namespace

void add_compile(CLI::App& app) {
  const auto arguments = std::make_shared<CompileArguments>();
  CLI::App& command = *app.add_subcommand("compile", "Compile a model into a library");
  command.add_option("MODEL", arguments->model, "An .onnx or .yaml file")
      ->required()
      ->type_name("");
  command
      .add_option("-o,--output", arguments->output,
                  "The artifact's folder: new, empty, or an older artifact")
      ->required()
      ->type_name("DIR");
  command
      .add_option("--target", arguments->options.target,
                  "A name from `ingot targets`, or a YAML file (default: host)")
      ->type_name("PROFILE");
  add_dim_option(command, arguments->dims, true);
  command
      .add_option("--split-dim", arguments->split_dims,
                  "Let the axes that share this name have different sizes")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command
      .add_option("--precision", arguments->precision,
                  "The arithmetic; inputs and outputs keep their types")
      ->check(CLI::IsMember({"f32", "f16", "bf16"}, CLI::ignore_case).description(""))
      ->type_name("f32|f16|bf16");
  command.add_flag("--allow-tf32", arguments->options.allow_tf32,
                   "Let f32 products on an NVIDIA GPU round their operands to 11 bits");
  command.add_flag_callback(
      "--no-winograd", [arguments] { arguments->options.winograd = false; },
      "Keep the weights of a CPU's convolutions small, at some cost in speed");
  command
      .add_option("--name", arguments->options.name,
                  "Names the library, the header and the C functions (default: model)")
      ->type_name("NAME");
  command
      .add_option("--weights", arguments->weights,
                  "In the library, or in a file beside it (default: in it, up to 2000 MiB)")
      ->check(CLI::IsMember({"embedded", "external"}, CLI::ignore_case).description(""))
      ->type_name("embedded|external");
  command.add_flag("--replaceable", arguments->options.replaceable,
                   "Keep the weights external, and let `ingot weights` replace them");
  add_output_options(command, arguments->options);
  add_state_options(command, *arguments);
  add_quantization_options(command, *arguments);
  command.add_flag("--static", arguments->options.static_library, "Also write a static library");
  command
      .add_option("--dump-passes", arguments->dump_passes,
                  "Write the graph after each pass, as text and Graphviz")
      ->type_name("DIR");
  add_tuning_options(command, *arguments);
  command.footer("Example: ingot compile model.onnx -o out --dim batch=1:64");
  command.callback([arguments] { compile_model(*arguments); });
}

}  // namespace ingot::cli
