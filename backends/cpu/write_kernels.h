// The body of each task's kernel.
#pragma once

#include "backends/source/kernel_writer.h"
#include "targets/device_profile.h"

namespace ingot::cpu {

struct Written {
  std::set<std::string> headers;  ///< Those in kernels/ that the body needs.
  std::string config;             ///< The choices made, for people.
};

#define INGOT_DECLARE(Kind) \
  Written write_kernel(KernelWriter& out, const Kind& task, const DeviceProfile& profile);
INGOT_FOR_EACH_TASK(INGOT_DECLARE)
#undef INGOT_DECLARE

}  // namespace ingot::cpu
