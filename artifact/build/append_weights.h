#pragma once

#include "graph/files.h"

namespace ingot {

/// Writes a library that was linked without its weights again, with them as its last segment and
/// section. backends/source/data_sections.h has what it was linked with instead.
void append_weights(const fs::path& linked, const fs::path& weights, const fs::path& library);

}  // namespace ingot
