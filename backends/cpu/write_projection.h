#pragma once

#include "backends/cpu/write_kernels.h"

namespace ingot::cpu {

bool takes_projection(const Projection& projection, const Plan& plan, const DeviceProfile& profile);

Written write_projection(KernelWriter& out, const Projection& projection,
                         const DeviceProfile& profile);

}  // namespace ingot::cpu
