#pragma once

#include <functional>

#include "artifact/bound_call.h"

namespace ingot {

/// Of one call, in microseconds.
struct Timing {
  double median = 0, min = 0, p99 = 0;
  int samples = 0;
  int calls_per_sample = 0;
};

Timing summarize(std::vector<double> samples, int calls_per_sample);

/// Runs something that many times, and returns the microseconds of all.
using TimedCalls = std::function<double(int calls)>;

/// Warms up, then takes samples for about `seconds`. A sample is the mean of `calls_per_sample`
/// calls; by default one, or enough to outweigh the clock.
Timing sample_calls(const TimedCalls& timed, double seconds, int calls_per_sample = 0);

/// The same on the session's device. On a GPU a sample is 10 back-to-back calls.
Timing time_calls(const Session& session, const std::function<void()>& call, double seconds);

}  // namespace ingot
