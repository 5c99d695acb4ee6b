#include "profiler/timing.h"

#include <chrono>
#include <cmath>

namespace ingot {
namespace {

constexpr int gpu_calls_per_sample = 10;
constexpr double least_sample_microseconds = 5;
constexpr size_t least_samples = 5;

Timing take_samples(const TimedCalls& timed, int calls, double seconds, size_t least) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  std::vector<double> samples;
  while (samples.size() < least || std::chrono::steady_clock::now() < deadline)
    samples.push_back(timed(calls) / calls);
  return summarize(std::move(samples), calls);
}

}  // namespace

Timing summarize(std::vector<double> samples, int calls_per_sample) {
  std::ranges::sort(samples);
  return {samples[samples.size() / 2], samples.front(), samples[samples.size() * 99 / 100],
          static_cast<int>(samples.size()), calls_per_sample};
}

Timing sample_calls(const TimedCalls& timed, double seconds, int calls_per_sample) {
  const double fastest = std::max(take_samples(timed, 1, seconds / 5, 2).min, 0.01);
  if (calls_per_sample == 0)
    calls_per_sample = static_cast<int>(std::ceil(least_sample_microseconds / fastest));
  return take_samples(timed, calls_per_sample, seconds, least_samples);
}

Timing time_calls(const Session& session, const std::function<void()>& call, double seconds) {
  const auto timed = [&](int calls) {
    session.start_timer();
    for (int i = 0; i < calls; ++i) call();
    return session.stop_timer();
  };
  const Timing timing =
      sample_calls(timed, seconds, session.is_queued() ? gpu_calls_per_sample : 0);
  session.call(session.api().wait);
  return timing;
}

}  // namespace ingot
