#pragma once

#include "backends/source/library_source.h"

namespace ingot::cpu {

/// Compiles a file that includes the kernels.
CompileJob kernel_job(const std::string& source, const DeviceProfile& profile);

/// For `emit_library`.
SourceTree emit_kernels(Plan& plan, const DeviceProfile& profile);

}  // namespace ingot::cpu
