// The time of each step, under the conditions that it meets in the whole run.
#pragma once

#include <functional>
#include <vector>

#include "profiler/timing.h"

namespace ingot::profiling {

/// What the measurement needs of a loaded model.
struct StepRunner {
  int step_count = 0;
  bool is_queued = false;  ///< The device works behind the host, as a GPU does.
  std::function<void(int first, int end)> run;
  std::function<void()> start_timer;
  std::function<double()> stop_timer;
};

StepRunner step_runner(const BoundCall& call);

/// In microseconds.
struct StepTime {
  double time = 0;
  double spread = 0;  ///< Half the interquartile range of the samples.
};

struct RunTimes {
  Timing whole;
  std::vector<StepTime> steps;
};

/// Steps always run in the model's order, so each finds the caches as a whole run leaves them. A
/// step's time is what it adds to a timed stretch of the steps before it: the timer's cost cancels,
/// and so does the part of the step that overlaps its predecessor. Whole runs are timed in between,
/// as `warm` was, so that a drift of the machine's speed shows in both alike.
RunTimes time_steps(const StepRunner& runner, const Timing& warm, double seconds);

/// For a model with flow, which runs only whole: the timer is started and stopped around each step.
RunTimes time_watched_steps(const BoundCall& call, const Timing& warm, double seconds);

}  // namespace ingot::profiling
