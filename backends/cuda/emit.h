#pragma once

#include "backends/source/library_source.h"

namespace ingot::cuda {

/// For `emit_library`.
SourceTree emit_kernels(Plan& plan, const DeviceProfile& profile);

}  // namespace ingot::cuda
