#include "backends/usability.h"

#include <set>

#include "backends/build/process.h"
#include "backends/instruction_sets.h"
#include "backends/triton/module.h"
#include "graph/format.h"

namespace ingot {
namespace {

/// What to install for the programs that are missing; empty if none is.
std::string missing_providers(const std::vector<std::string>& programs) {
  std::set<std::string> providers;
  for (const std::string& program : programs) {
    if (!find_program(program)) providers.insert(provider_of(program));
  }
  return fmt::format("{}", fmt::join(providers, " and "));
}

}  // namespace

std::string usability(const DeviceProfile& profile) {
  if (profile.backend == DeviceProfile::Backend::triton) {
    return triton::is_installed()
               ? "compiles; runs in Python"
               : "compiles; to run, needs the Python packages triton, torch and numpy";
  }
  const std::string compilers =
      missing_providers({profile.toolchain.compiler, profile.toolchain.kernel_compiler});
  if (!compilers.empty()) return "needs " + compilers;
  if (profile.backend == DeviceProfile::Backend::cuda) return "compiles; runs on such a GPU";
  if (!is_emulated(profile))
    return has_instructions(profile) ? "compiles and runs" : "compiles; cannot run here";
  const std::string emulator = missing_providers({profile.emulator.front()});
  return emulator.empty() ? "compiles; runs emulated" : "compiles; to run, needs " + emulator;
}

}  // namespace ingot
