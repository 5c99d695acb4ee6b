#include "artifact/build/toolchain.h"

#include <regex>

#include "artifact/build/process.h"
#include "targets/instruction_sets.h"

namespace ingot {

DeviceProfile with_installed_compiler(DeviceProfile profile) {
  DeviceProfile::Toolchain& toolchain = profile.toolchain;
  const std::string own = toolchain.compiler;
  std::smatch match;
  if (profile.backend != "cpu" || toolchain.kernel_compiler != own || find_program(own) ||
      !std::regex_match(own, match, std::regex(R"((?:(x86_64|aarch64)-linux-gnu-)?[cg]\+\+)")) ||
      !find_program("zig"))
    return profile;
  toolchain.compiler = toolchain.kernel_compiler = "zig";
  // Left to itself, it would build for this very processor and C library, with debug information.
  const std::string architecture = match[1].matched ? match.str(1) : host_architecture();
  toolchain.flags.insert(toolchain.flags.begin(),
                         {"-target", architecture + "-linux-gnu.2.28", "-g0"});
  std::erase_if(toolchain.kernel_flags, [](const std::string& flag) {
    return flag == "-fno-schedule-insns" || flag.starts_with("-mtune=");
  });
  return profile;
}

}  // namespace ingot
