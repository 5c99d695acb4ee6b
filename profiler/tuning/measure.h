#pragma once

#include "graph/op.h"
#include "profiler/tuning/child_process.h"
#include "profiler/tuning/search.h"

namespace ingot {

/// Builds the searches' candidates into one trial model and races them in another process, which
/// starts again whenever a candidate kills it. Fills in the outcomes that are reached by the
/// deadline. Returns what went wrong, if anything but a candidate did.
std::optional<std::string> measure(std::vector<Search>& searches, const Graph& graph,
                                   const DeviceProfile& target, Deadline deadline,
                                   const std::function<void()>& tick);

}  // namespace ingot
