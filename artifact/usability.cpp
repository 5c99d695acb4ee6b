#include "artifact/usability.h"

#include <set>

#include "artifact/build/process.h"
#include "artifact/build/toolchain.h"
#include "artifact/outside_run.h"
#include "graph/format.h"
#include "targets/instruction_sets.h"

namespace ingot {
namespace {

/// What to install for the programs that are missing; empty if none is.
std::string missing_providers(const std::vector<std::string>& programs) {
  std::set<std::string> providers;
  for (const std::string& program : programs) {
    if (!program.empty() && !find_program(program)) providers.insert(provider_of(program));
  }
  return fmt::format("{}", fmt::join(providers, " and "));
}

}  // namespace

std::string missing_for_runner(const OutsideRunner& runner) {
  if (runner.probe.empty()) return missing_providers({runner.starter.front()});
  std::vector<std::string> command = runner.starter;
  command.insert(command.end(), runner.probe.begin(), runner.probe.end());
  return find_program(command.front()) && run_program(command, "/").failure.empty() ? ""
                                                                                    : runner.needs;
}

std::string usability(const DeviceProfile& profile) {
  const DeviceProfile::Toolchain toolchain = with_installed_compiler(profile).toolchain;
  const std::string compilers = missing_providers({toolchain.compiler, toolchain.kernel_compiler});
  if (!compilers.empty()) return "needs " + compilers;
  if (const std::optional<OutsideRunner> runner = outside_runner(profile)) {
    const std::string missing = missing_for_runner(*runner);
    return missing.empty() ? "compiles; runs " + runner->manner
                           : "compiles; to run, needs " + missing;
  }
  if (!backend_of(profile).runs_on_host()) return "compiles; runs on such a GPU";
  return has_instructions(profile) ? "compiles and runs" : "compiles; cannot run here";
}

}  // namespace ingot
