#pragma once

#include <functional>

#include "artifact/build/cache.h"
#include "backends/source/source_tree.h"

namespace ingot {

void write_sources(const SourceTree& tree, const fs::path& folder);

/// Makes each job's output in the folder: from the cache, or by running the jobs in parallel.
/// `observe` hears how many of those that must run are done.
void run_jobs(const SourceTree& tree, const fs::path& folder, const BuildCache& cache,
              const std::function<void(size_t done, size_t all)>& observe = {});

}  // namespace ingot
