#pragma once

#include "artifact/build/cache.h"
#include "backends/source/source_tree.h"

namespace ingot {

void write_sources(const SourceTree& tree, const fs::path& folder);

/// Makes each job's output in the folder: from the cache, or by running the jobs in parallel.
void run_jobs(const SourceTree& tree, const fs::path& folder, const BuildCache& cache);

}  // namespace ingot
