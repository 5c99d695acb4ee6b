#pragma once

#include "backends/emitted.h"
#include "graph/files.h"

namespace ingot {

void write_weights(const Emitted& emitted, const fs::path& folder);

}  // namespace ingot
