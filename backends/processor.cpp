#include "backends/processor.h"

#include <sched.h>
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

/// The C library asks an x86 processor itself, and knows nothing of others.
int64_t cache_bytes(int level, int sysconf_name) {
  if (const int64_t bytes = sysconf(sysconf_name); bytes > 0) return bytes;
  std::error_code absent;
  for (const fs::path& folder :
       fs::directory_iterator("/sys/devices/system/cpu/cpu0/cache", absent)) {
    int its_level = 0;
    int64_t kib = 0;
    std::string type;
    std::ifstream(folder / "level") >> its_level;
    std::ifstream(folder / "type") >> type;
    std::ifstream(folder / "size") >> kib;
    if (its_level == level && type != "Instruction") return kib << 10;
  }
  return 0;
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

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace ingot
