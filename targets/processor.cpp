#include "targets/processor.h"

#include <cpuinfo.h>

namespace ingot {

Processor this_processor() {
  if (!cpuinfo_initialize()) return {};
  const cpuinfo_processor& first = *cpuinfo_get_processor(0);
  const auto bytes = [](const cpuinfo_cache* cache) { return cache ? int64_t{cache->size} : 0; };
  Processor processor{first.package->name, 0, bytes(first.cache.l1d), bytes(first.cache.l2),
                      bytes(first.cache.l3)};
#if CPUINFO_ARCH_ARM64
  if (first.core->vendor == cpuinfo_vendor_arm) processor.arm_part = first.core->midr >> 4 & 0xfff;
#endif
  return processor;
}

}  // namespace ingot
