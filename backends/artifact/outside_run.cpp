#include "backends/artifact/outside_run.h"

#include <spdlog/spdlog.h>

#include "backends/build/library.h"
#include "backends/build/process.h"
#include "backends/instruction_sets.h"
#include "backends/triton/module.h"
#include "frontends/tensor_folder.h"

namespace ingot {
namespace {

std::vector<std::string> starting_command(const fs::path& artifact, const Manifest& manifest,
                                          const LoadOptions& options) {
  if (manifest.target.backend == DeviceProfile::Backend::triton)
    return {std::string(triton::python), artifact / triton::runner_file};
  if (std::error_code ignored; !fs::exists(artifact / runner_file, ignored))
    fail("{} is missing; compile the model again", (artifact / runner_file).string());
  std::vector<std::string> command = manifest.target.emulator;
  command.insert(command.end(), {artifact / runner_file, artifact / library_file(manifest.name),
                                 "--threads", std::to_string(options.threads)});
  return command;
}

}  // namespace

bool runs_outside(const DeviceProfile& target) {
  return target.backend == DeviceProfile::Backend::triton || is_emulated(target);
}

NamedTensors run_outside(const fs::path& artifact, const Manifest& manifest,
                         const NamedTensors& inputs, const LoadOptions& options,
                         const std::vector<std::string>& arguments) {
  refuse_values_for(manifest.constant_inputs, inputs);
  const TemporaryFolder folder;
  NamedTensors given;
  for (const Manifest::Input& input : manifest.inputs)
    given.emplace(input.port.name, find_input(inputs, input.port));
  write_tensor_folder(folder.path() / "inputs", given);

  std::vector<std::string> command = starting_command(fs::absolute(artifact), manifest, options);
  command.insert(command.end(), {"--inputs", "inputs", "--outputs", "outputs"});
  command.insert(command.end(), arguments.begin(), arguments.end());
  const ProgramResult result = run_program(command, folder.path());
  constexpr std::string_view error_mark = "error: ";
  if (result.output.starts_with(error_mark)) throw Error(result.output.substr(error_mark.size()));
  if (!result.failure.empty()) fail("the model's runner {}", describe_failure(result, command));
  if (!result.output.empty()) spdlog::info("{}", result.output);

  std::vector<std::pair<std::string, DType>> wanted;
  wanted.reserve(manifest.outputs.size());
  for (const Port& port : manifest.outputs) wanted.emplace_back(port.name, port.type.dtype);
  return read_tensor_folder(folder.path() / "outputs", wanted);
}

void require_real_device(const DeviceProfile& target) {
  if (target.backend == DeviceProfile::Backend::triton) {
    fail(
        "{} is a Triton target, which ingot does not time; on its device, `{} {} --inputs "
        "FOLDER --seconds 1` in the artifact's folder does",
        in_quotes(target.name), triton::python, triton::runner_file);
  }
  if (is_emulated(target)) {
    fail(
        "{} runs here only under {}, whose times say nothing of the chip; on the real one, use "
        "ingot or the artifact's `{}`",
        in_quotes(target.name), target.emulator.front(), runner_file);
  }
}

}  // namespace ingot
