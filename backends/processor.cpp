#include "backends/processor.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "graph/files.h"

namespace ingot {
namespace {

/// The `key : value` lines of the first core.
std::map<std::string, std::string> read_cpuinfo() {
  std::map<std::string, std::string> fields;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    if (const size_t colon = line.find(": "); colon != std::string::npos)
      fields[line.substr(0, line.find_last_not_of(" \t:", colon) + 1)] = line.substr(colon + 2);
  }
  return fields;
}

/// The kernel knows what one core reaches. The C library may give the L3 of a whole package, which
/// is eight times as much on an EPYC, so it is asked last.
int64_t cache_bytes(int level, int sysconf_name) {
  std::error_code absent;
  for (const fs::path& folder :
       fs::directory_iterator("/sys/devices/system/cpu/cpu0/cache", absent)) {
    int its_level = 0;
    int64_t kib = 0;
    std::string type;
    std::ifstream(folder / "level") >> its_level;
    std::ifstream(folder / "type") >> type;
    std::ifstream(folder / "size") >> kib;
    if (its_level == level && type != "Instruction" && kib > 0) return kib << 10;
  }
  return std::max<int64_t>(sysconf(sysconf_name), 0);
}

}  // namespace

Processor this_processor() {
  std::map<std::string, std::string> fields = read_cpuinfo();
  const bool is_by_arm = fields["CPU implementer"] == "0x41";
  std::string name = fields[fields.contains("uarch") ? "uarch" : "model name"];
  if (name.empty() && is_by_arm) name = "Arm part " + fields["CPU part"];
  return {name,
          is_by_arm ? static_cast<int>(std::strtol(fields["CPU part"].c_str(), nullptr, 16)) : 0,
          cache_bytes(1, _SC_LEVEL1_DCACHE_SIZE), cache_bytes(2, _SC_LEVEL2_CACHE_SIZE),
          cache_bytes(3, _SC_LEVEL3_CACHE_SIZE)};
}

}  // namespace ingot
