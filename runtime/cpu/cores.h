// How many cores this process can keep busy. The compiler asks here too.
#pragma once

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/index_math.h"

namespace ingot {
namespace cgroups {

/// The first two numbers of a file. A word, or no file, gives zeros.
struct Numbers {
  Index first = 0, second = 0;

  Numbers(const char* folder, const char* name) {
    char text[PATH_MAX + 32];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE* file = fopen(text, "re");
    if (!file) return;
    if (char* end = nullptr; fgets(text, sizeof text, file)) {
      // Not strtoll, which the headers of glibc 2.38 turn into a symbol that older ones lack.
      first = static_cast<Index>(strtod(text, &end));
      second = static_cast<Index>(strtod(end, nullptr));
    }
    fclose(file);
  }
};

/// The quota of one group, rounded up to whole cores. Versions 2 and 1 have their own files.
inline Index quota_in(const char* folder) {
  const Numbers both(folder, "cpu.max");
  const bool is_old = both.second == 0;
  const Index quota = is_old ? Numbers(folder, "cpu.cfs_quota_us").first : both.first;
  if (quota <= 0) return INT_MAX;
  const Index period = is_old ? Numbers(folder, "cpu.cfs_period_us").first : both.second;
  return period > 0 ? (quota - 1) / period + 1 : INT_MAX;
}

/// The least quota of a group and those above it. A container may be told the host's name for its
/// group and yet have it mounted at the top, which this walk also reaches.
inline Index least_quota(const char* mount, const char* controllers, const char* group) {
  char folder[PATH_MAX];
  if (snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group) >= PATH_MAX)
    return INT_MAX;
  const char* top = folder + strlen(mount) + 1 + strlen(controllers);
  Index least = quota_in(folder);
  for (char* last = strrchr(folder, '/'); last && last >= top; last = strrchr(folder, '/')) {
    *last = 0;
    least = rt::min(least, quota_in(folder));
  }
  return least;
}

/// Each line of the list reads `number:controllers:group`; version 2 names no controllers.
inline Index quota_in_cores(const char* list = "/proc/self/cgroup",
                            const char* mount = "/sys/fs/cgroup") {
  Index least = INT_MAX;
  FILE* file = fopen(list, "re");
  if (!file) return least;
  for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
    char* rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
    if (group && (*controllers == 0 || strstr(controllers, "cpu")))
      least = rt::min(least, least_quota(mount, controllers, group));
  }
  fclose(file);
  return least;
}

}  // namespace cgroups

/// Those that it may run on, or fewer if its cgroup has a quota.
inline int available_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return 1;
  return static_cast<int>(rt::min(Index{CPU_COUNT(&cores)}, cgroups::quota_in_cores()));
}

}  // namespace ingot
