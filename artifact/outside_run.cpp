#include "artifact/outside_run.h"

#include <spdlog/spdlog.h>

#include "artifact/build/process.h"
#include "frontends/tensor_folder.h"

namespace ingot {
namespace {

std::vector<std::string> starting_command(const fs::path& artifact, const Manifest& manifest,
                                          const LoadOptions& options) {
  const OutsideRunner runner = outside_runner(manifest.target, manifest.name).value();
  std::vector<std::string> command = runner.starter;
  for (const std::string& file : runner.files) {
    if (std::error_code ignored; !fs::exists(artifact / file, ignored))
      fail("{} is missing; compile the model again", (artifact / file).string());
    command.push_back(artifact / file);
  }
  if (runner.is_native)
    command.insert(command.end(), {"--threads", std::to_string(options.threads)});
  if (runner.is_native && options.seed != 0)
    command.insert(command.end(), {"--seed", std::to_string(options.seed)});
  if (!manifest.target.variant.empty())
    command.insert(command.end(), {"--max-variant", manifest.target.variant});
  return command;
}

}  // namespace

std::optional<OutsideRunner> outside_runner(const DeviceProfile& target, const std::string& name) {
  return backend_of(target).outside_runner(target, name);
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
  if (const auto runner = outside_runner(target)) throw Error(runner->why_not_timed);
}

}  // namespace ingot
