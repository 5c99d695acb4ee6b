#pragma once

#include "backends/source/source_tree.h"
#include "targets/device_profile.h"

namespace ingot {

/// Builds the products, of which the first is the library, in an artifact's `src/`.
std::string makefile(const SourceTree& tree, const std::vector<LinkJob>& products,
                     const DeviceProfile::Toolchain& toolchain);

}  // namespace ingot
