#pragma once

#include "artifact/manifest.h"
#include "profiler/tuning/options.h"

namespace ingot {

using StepTrials = std::map<int, std::vector<Manifest::Trial>>;

/// Gives the steps of the graph's plan their choices: from the database, and for what it lacks by
/// measuring, for as long as the options allow. Returns the trials behind them.
StepTrials tune(Plan& plan, const Graph& graph, const DeviceProfile& target,
                const TuningOptions& options);

}  // namespace ingot
