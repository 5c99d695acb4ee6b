#pragma once

#include "backends/source/library_source.h"

namespace ingot::cpu {

/// Compiles a file that includes the kernels.
CompileJob kernel_job(const std::string& source, const DeviceProfile& profile);

Kernels emit_kernels(std::vector<Variant> variants);

}  // namespace ingot::cpu
