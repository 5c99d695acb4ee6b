#pragma once

#include "backends/backend.h"
#include "graph/files.h"

namespace ingot {

/// Writes all files but the manifest into the folder, and runs the toolchain. It lets go of the
/// weights before that starts, since a linker needs as much memory for them again.
void build_artifact(Emitted emitted, const DeviceProfile& profile, const EmitOptions& options,
                    const fs::path& folder);

}  // namespace ingot
