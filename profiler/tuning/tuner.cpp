#include "profiler/tuning/tuner.h"

#include <spdlog/spdlog.h>

#include "artifact/build/cache.h"
#include "artifact/build/progress_bar.h"
#include "artifact/outside_run.h"
#include "backends/search/keys.h"
#include "profiler/blas_baseline.h"
#include "profiler/tuning/database.h"
#include "profiler/tuning/measure.h"
#include "runtime/cpu/cores.h"

namespace ingot {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Tally {
  int ranges = 0, settled = 0, improved = 0;

  explicit Tally(const std::vector<Search>& searches) {
    for (const Search& search : searches) {
      for (const SearchRange& range : search.ranges) {
        ++ranges;
        settled += range.outcome ? 1 : 0;
        improved += range.outcome && !range.outcome->winner.empty() ? 1 : 0;
      }
    }
  }
};

class Tuner {
 public:
  Tuner(const Plan& plan, const Graph& graph, const DeviceProfile& target,
        const TuningOptions& options, const fs::path& database)
      : plan_(plan),
        graph_(graph),
        target_(target),
        options_(options),
        database_(database),
        searches_(list_searches(plan, target, options.allow_blas)) {}

  std::vector<Search> settle() && {
    for (Search& search : searches_) {
      for (SearchRange& range : search.ranges) range.outcome = database_.find(key(search, range));
    }
    const int stored = Tally(searches_).settled;
    if (options_.seconds > 0) measure_open_searches();
    const Tally tally(searches_);
    if (options_.seconds > 0 || stored > 0) {
      spdlog::info(
          "tuning: of {} ranges, {} were in the database and {} were measured; {} have a faster "
          "kernel",
          tally.ranges, stored, tally.settled - stored, tally.improved);
    }
    return std::move(searches_);
  }

 private:
  TuningDatabase::Key key(const Search& search, const SearchRange& range) const {
    return {device_, kernels_, search.key, range.range};
  }
  double elapsed() const { return Seconds(Clock::now() - start_).count(); }

  /// In batches that double, so that a short budget settles the costliest kernels, and a long one
  /// builds the rest of the model only a few times.
  void measure_open_searches() {
    const Deadline deadline =
        start_ + std::chrono::duration_cast<Clock::duration>(Seconds(options_.seconds));
    ProgressBar bar;
    size_t next = 0;
    for (size_t batch_size = std::max(available_cores(), 2); next < searches_.size();
         batch_size *= 2) {
      std::vector<size_t> members;
      std::vector<Search> batch;
      for (; next < searches_.size() && batch.size() < batch_size; ++next) {
        if (!searches_[next].is_open()) continue;
        members.push_back(next);
        batch.push_back(searches_[next]);
      }
      if (batch.empty()) return;
      const int settled_elsewhere = Tally(searches_).settled - Tally(batch).settled,
                total = Tally(searches_).ranges;
      const std::optional<std::string> trouble = measure(batch, graph_, target_, deadline, [&] {
        const int settled = settled_elsewhere + Tally(batch).settled;
        bar.show(std::max(elapsed() / options_.seconds, 1.0 * settled / total),
                 fmt::format("tuning: {} of {} ranges, {:.0f} of {:g} s", settled, total, elapsed(),
                             options_.seconds));
      });
      for (size_t i = 0; i < batch.size(); ++i) keep(searches_[members[i]], batch[i]);
      if (trouble) return spdlog::warn("tuning stopped, and the compile goes on: {}", *trouble);
      if (Clock::now() > deadline)
        return spdlog::info("the time for tuning is up; tuning again goes on from here");
    }
  }

  void keep(Search& search, const Search& measured) {
    for (size_t i = 0; i < search.ranges.size(); ++i) {
      SearchRange& range = search.ranges[i];
      const bool is_new = !range.outcome;
      if (!measured.ranges[i].outcome || (!is_new && measured.dropped.empty())) continue;
      range.outcome = measured.ranges[i].outcome;
      if (is_new) add_blas_baseline(search, range);
      database_.store(key(search, range), *range.outcome);
    }
  }

  void add_blas_baseline(const Search& search, SearchRange& range) const {
    constexpr double seconds = 0.005;
    const auto* product = std::get_if<ProductTask>(&plan_.steps[search.steps.front()].task);
    if (!product || !backend_of(target_).runs_on_host() || elapsed() > options_.seconds) return;
    const Extents sizes =
        evaluate({product->batch, product->m, product->n, product->k}, range.points.front());
    const double time =
        time_openblas(sizes[0], sizes[1], sizes[2], sizes[3], available_cores(), seconds);
    if (time > 0) range.outcome->trials.push_back({"OpenBLAS, bare product", time});
  }

  const Clock::time_point start_ = Clock::now();
  const Plan& plan_;
  const Graph& graph_;
  const DeviceProfile& target_;
  const TuningOptions& options_;
  const std::string device_ = device_key(target_), kernels_ = kernels_key(target_);
  TuningDatabase database_;
  std::vector<Search> searches_;
};

/// Neighbouring ranges with one winner become one choice.
std::vector<Choice> choices_of(const Search& search, const Dim& size) {
  std::vector<Choice> choices;
  for (const auto& [range, points, outcome] : search.ranges) {
    if (!outcome || outcome->winner.empty()) continue;
    if (!choices.empty() && choices.back().config == outcome->winner &&
        choices.back().range.max + 1 == range.min)
      choices.back().range.max = range.max;
    else
      choices.push_back({size, range, outcome->winner});
  }
  return choices;
}

std::vector<Manifest::Trial> trials_of(const Search& search, const Plan& plan, const Dim& size) {
  std::vector<Manifest::Trial> trials;
  for (const auto& [range, points, outcome] : search.ranges) {
    if (!outcome) continue;
    const std::string label = size.is_static() ? "" : range_label(search.size.name, range);
    const Sizes symbols = symbols_for(plan, size, outcome->size);
    const std::string_view chosen = outcome->winner.empty() ? Outcome::untuned : outcome->winner;
    for (const Outcome::Trial& trial : outcome->trials)
      trials.push_back({label, symbols, trial.config, trial.microseconds, trial.config == chosen,
                        trial.failure});
  }
  return trials;
}

std::vector<Search> settle_searches(const Plan& plan, const Graph& graph,
                                    const DeviceProfile& target, const TuningOptions& options) {
  const bool is_named = !options.database.empty();
  const fs::path database = is_named ? options.database : user_cache_folder() / "tuning.db";
  if (std::error_code unreadable; options.seconds == 0 && !fs::exists(database, unreadable)) {
    if (is_named)
      spdlog::warn("there is no tuning database {}; --tune makes it", database.string());
    return {};
  }
  try {
    return Tuner(plan, graph, target, options, database).settle();
  } catch (const Error& error) {
    // Someone who did not ask for tuning is not stopped by it.
    if (is_named || options.seconds > 0) throw;
    spdlog::warn("compiling untuned: {}", error.what());
    return {};
  }
}

}  // namespace

StepTrials tune(Plan& plan, const Graph& graph, const DeviceProfile& target,
                const TuningOptions& options) {
  constexpr double longest = 1e6;
  if (!(options.seconds >= 0 && options.seconds <= longest))
    fail("the time for tuning must be from 0 to {} seconds, not {}", longest, options.seconds);
  if (options.seconds > 0) in_context("cannot tune", [&] { require_real_device(target); });
  if (options.seconds > 0 && plan.has_flow())
    spdlog::warn(
        "compiling untuned: a model with branches, loops or sizes that depend on data cannot be "
        "tuned");
  if (options.ignore_database || plan.has_flow()) return {};
  StepTrials trials;
  for (const Search& search : settle_searches(plan, graph, target, options)) {
    for (const int step : search.steps) {
      const Dim size = search_size(plan.steps[step].task).size;
      plan.steps[step].choices = choices_of(search, size);
      trials[step] = trials_of(search, plan, size);
    }
  }
  return trials;
}

}  // namespace ingot
