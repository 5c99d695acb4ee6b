#pragma once

#include "backends/triton/kernel.h"
#include "plan/memory.h"

namespace ingot::triton {

struct Launch {
  KernelCall call;
  Kernel kernel;
};

/// The class `Model`: the signature, and the launches of each step in order.
std::string model_class(const Plan& plan, const MemoryPlan& memory,
                        const std::vector<std::vector<Launch>>& launches,
                        const std::string& device);

}  // namespace ingot::triton
