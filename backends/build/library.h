#pragma once

#include "backends/backend.h"
#include "backends/build/weight_storage.h"
#include "graph/files.h"

namespace ingot {

inline std::string library_file(const std::string& name) { return "lib" + name + ".so"; }
/// The program of runtime/runner/, which an artifact holds if its profile has an emulator.
inline constexpr std::string_view runner_file = "runner";

struct LibraryOptions {
  WeightStorage weights = WeightStorage::automatic;
  bool also_static = false;
};

/// Writes `src/` with its Makefile into the folder, and the header and the library beside it. It
/// lets go of the weights before the toolchain starts, which needs as much memory for them again.
void build_library(Emitted emitted, const DeviceProfile& profile, const std::string& name,
                   const fs::path& folder, const LibraryOptions& options = {});

}  // namespace ingot
