#pragma once

#include "backends/backend.h"
#include "graph/files.h"

namespace ingot {

using Progress = std::function<void(double share_done, std::string_view doing)>;

/// Writes all files but the manifest into the folder, and runs the toolchain. It lets go of the
/// weights before that starts, since the compilers need memory too.
/// The library knows its external weights by `recipes_hash`, or without that by their own hash.
void build_artifact(
    Emitted emitted, const DeviceProfile& profile, const EmitOptions& options,
    const fs::path& folder, const std::string& recipes_hash = "",
    const Progress& progress = [](double, std::string_view) {});

}  // namespace ingot
