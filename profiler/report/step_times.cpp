#include "profiler/report/step_times.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace ingot::profiling {
namespace {

constexpr int least_rounds = 3;

/// The steps from `first` up to `end`. A negative `first` reaches back into the previous run.
struct Stretch {
  int first = 0, end = 0;
  std::vector<double> samples{};
};

/// Stretches that do not overlap, so that one run can time them all.
using Pass = std::vector<Stretch*>;

/// Sorts the samples. A mean, since the median of a few clock ticks is no finer than one tick.
StepTime middle_half(std::vector<double>& samples) {
  std::ranges::sort(samples);
  const auto quarter = (std::ssize(samples) + 1) / 4;
  const auto first = samples.begin() + quarter, end = samples.end() - quarter;
  return {std::reduce(first, end) / static_cast<double>(end - first), (end[-1] - *first) / 2};
}

/// How many runs fill the time, within reason.
int runs_in(double microseconds, const Timing& run) {
  return static_cast<int>(std::clamp(microseconds / std::max(run.median, 0.01), 1.0, 32.0));
}

/// Goes round and round the model's steps, and times the stretches that it is asked for.
class Walker {
 public:
  Walker(const StepRunner& runner, int backlog) : runner_(runner), backlog_(backlog) {}

  double time(const Stretch& stretch) {
    const int count = runner_.step_count;
    if (backlog_ > 0) walk_to(0);
    for (int i = 0; i < backlog_; ++i) runner_.run(0, count);
    walk_to(stretch.first < 0 ? stretch.first + count : stretch.first);
    runner_.start_timer();
    if (stretch.first < 0) runner_.run(position_, count);
    if (stretch.first >= 0 || stretch.end > 0) runner_.run(std::max(stretch.first, 0), stretch.end);
    const double microseconds = runner_.stop_timer();
    position_ = stretch.end;
    return microseconds;
  }

  double time_whole(int calls) {
    walk_to(0);
    runner_.start_timer();
    for (int i = 0; i < calls; ++i) runner_.run(0, runner_.step_count);
    return runner_.stop_timer() / calls;
  }

 private:
  void walk_to(int step) {
    if (step < position_) runner_.run(std::exchange(position_, 0), runner_.step_count);
    if (step > position_) runner_.run(position_, step);
    position_ = step;
  }

  const StepRunner& runner_;
  int backlog_;  ///< Runs to queue before a stretch, so that the device never waits for the host.
  int position_ = 0;
};

/// Each step between a start and a stop of the timer, and last the timer alone.
std::vector<double> rough_times(const StepRunner& runner) {
  Walker walker(runner, 0);
  std::vector<double> times(runner.step_count + 1, std::numeric_limits<double>::infinity());
  for (int round = 0; round < least_rounds; ++round) {
    for (int step = 0; step <= runner.step_count; ++step)
      times[step] =
          std::min(times[step], walker.time({step, std::min(step + 1, runner.step_count)}));
  }
  return times;
}

/// Groups the steps into windows. Each gets stretches with one start and every end, so that the
/// differences of neighbours are its steps' times and add up to the window's without error. A
/// window ends once it is long, since its noise would drown a short step after it.
std::vector<Stretch> plan_stretches(const StepRunner& runner) {
  constexpr int most_steps = 8;
  // With fewer steps in front, the first stretches would be launched in another way than the rest.
  constexpr int most_lead = 2;
  const std::vector<double> rough = rough_times(runner);
  const double long_enough = 40 * std::max(rough.back(), 0.02);
  const int count = runner.step_count;

  std::vector<Stretch> stretches;
  for (int step = 0; step < count;) {
    const int begin = step;
    int first = begin;
    while (begin - first < std::min(most_lead, count) &&
           rough[(first - 1 + count) % count] < long_enough)
      --first;
    stretches.push_back({first, begin});
    for (double time = 0; step < count && step - begin < most_steps && time < long_enough;) {
      time += rough[step++];
      stretches.push_back({first, step});
    }
  }
  return stretches;
}

/// A queue is empty after each stop of the timer, so there a pass has one stretch.
std::vector<Pass> plan_passes(std::vector<Stretch>& stretches, bool is_queued) {
  std::vector<Pass> passes;
  for (Stretch& stretch : stretches) {
    const auto with_room = std::ranges::find_if(
        passes, [&](const Pass& pass) { return !is_queued && pass.back()->end <= stretch.first; });
    (with_room == passes.end() ? passes.emplace_back() : *with_room).push_back(&stretch);
  }
  return passes;
}

std::vector<StepTime> differences(std::vector<Stretch>& stretches, int step_count) {
  std::vector<StepTime> steps(step_count);
  for (size_t i = 1; i < stretches.size(); ++i) {
    if (stretches[i].end == stretches[i - 1].end) continue;  // A new window.
    const StepTime with = middle_half(stretches[i].samples),
                   without = middle_half(stretches[i - 1].samples);
    steps[stretches[i].end - 1] = {std::max(with.time - without.time, 0.0),
                                   std::max(with.spread, without.spread)};
  }
  return steps;
}

}  // namespace

StepRunner step_runner(const BoundCall& call) {
  const Session& session = call.session();
  return {static_cast<int>(session.manifest().steps.size()), session.is_queued(),
          [&call](int first, int end) { call.run_steps(first, end); },
          [&session] { session.start_timer(); }, [&session] { return session.stop_timer(); }};
}

RunTimes time_steps(const StepRunner& runner, const Timing& warm, double seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  std::vector<Stretch> stretches = plan_stretches(runner);
  const std::vector<Pass> passes = plan_passes(stretches, runner.is_queued);
  Walker walker(runner, runner.is_queued ? runs_in(300, warm) : 0);
  // A pass's first run trains the branch predictor, or builds the GPU's graphs, and is not counted.
  const int repeats = runner.is_queued ? 3 : runs_in(1000, warm);
  const int first_counted = repeats > 1 ? 1 : 0;
  // A queue has many more passes, and a sample of the whole is many runs.
  const int passes_per_whole = runner.is_queued ? 16 : 1;

  std::vector<double> whole;
  const auto sample_whole = [&] {
    for (int repeat = 0; repeat < std::min(repeats, 4); ++repeat) {
      const double time = walker.time_whole(warm.calls_per_sample);
      if (repeat >= first_counted) whole.push_back(time);
    }
  };
  for (int round = 0; round < least_rounds || std::chrono::steady_clock::now() < deadline;
       ++round) {
    sample_whole();
    for (int done = 0; const Pass& pass : passes) {
      for (int repeat = 0; repeat < repeats; ++repeat) {
        for (Stretch* stretch : pass) {
          const double time = walker.time(*stretch);
          if (repeat >= first_counted) stretch->samples.push_back(time);
        }
      }
      if (++done % passes_per_whole == 0) sample_whole();
    }
  }
  return {summarize(std::move(whole), warm.calls_per_sample),
          differences(stretches, runner.step_count)};
}

RunTimes time_watched_steps(const BoundCall& call, const Timing& warm, double seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  const Session& session = call.session();
  const double idle =
      time_calls(session, [] {}, 0).min * (session.is_queued() ? warm.calls_per_sample : 1);
  std::vector<std::vector<double>> samples(session.manifest().steps.size());
  for (int round = 0; round < least_rounds || std::chrono::steady_clock::now() < deadline;
       ++round) {
    for (std::vector<double>& of_step : samples) of_step.push_back(0);
    call.run_watched([&](int step, bool is_done) {
      if (!is_done) return session.start_timer();
      const double time = session.stop_timer();
      samples.at(step).back() += std::max(time - idle, 0.0);
    });
  }
  RunTimes times{warm, {}};
  std::ranges::transform(samples, std::back_inserter(times.steps), middle_half);
  return times;
}

}  // namespace ingot::profiling
