#include "profiler/tuning/race.h"

#include <unistd.h>

#include <cmath>
#include <deque>

#include "profiler/tuning/verdict.h"
#include "runtime/cpu/cores.h"

namespace ingot {
namespace {

constexpr int ranking_rounds = 3, finalist_count = 2;
constexpr int least_final_rounds = 7, most_final_rounds = 31;
constexpr double final_microseconds = 60'000;  // For each finalist and condition.

/// One search's part in a heat.
struct Entrant {
  int search, range;
  std::vector<int> field{};                                 // The candidates that are still in.
  std::map<int, std::vector<std::vector<double>>> times{};  // By candidate and condition.
  int winner = untuned_candidate;
};

using Dropped = std::set<std::pair<int, int>>;

/// The ranges of several searches that are measured at the same symbols.
class Heat {
 public:
  Heat(const TrialModel& model, const std::deque<Session>& sessions,
       const std::vector<Sizes>& points, std::vector<Entrant> entrants,
       const RaceObserver& observer, Dropped& dropped)
      : searches_(model.searches()),
        entrants_(std::move(entrants)),
        observer_(observer),
        dropped_(dropped),
        symbols_(points.front()),
        ranking_conditions_(sessions.size()) {
    for (const Sizes& point : points) {
      for (const Session& session : sessions) runs_.emplace_back(model, session, point);
    }
  }

  void run() {
    for (Entrant& entrant : entrants_) enter_candidates(entrant);
    for (size_t condition = 0; condition < ranking_conditions_; ++condition)
      check_field(runs_[condition]);
    sample_field(ranking_conditions_, ranking_rounds);
    std::vector<Outcome> outcomes;
    outcomes.reserve(entrants_.size());
    for (Entrant& entrant : entrants_) outcomes.push_back(keep_finalists(entrant));

    for (size_t condition = ranking_conditions_; condition < runs_.size(); ++condition)
      check_field(runs_[condition]);
    const int rounds =
        std::clamp(static_cast<int>(final_microseconds / runs_.front().microseconds()),
                   least_final_rounds, most_final_rounds);
    sample_field(runs_.size(), rounds);
    for (Entrant& entrant : entrants_) pick_winner(entrant);
    const bool is_harmful = winners_slow_the_model(rounds);

    for (size_t i = 0; i < entrants_.size(); ++i) {
      const Entrant& entrant = entrants_[i];
      if (entrant.winner != untuned_candidate && !is_harmful)
        outcomes[i].winner = config(entrant, entrant.winner);
      for (Outcome::Trial& trial : outcomes[i].trials) {  // The final's times are the better ones.
        for (const auto& [candidate, times] : entrant.times) {
          if (config(entrant, candidate) == trial.config)
            trial.microseconds = median(times.front());
        }
      }
      observer_.on_outcome(entrant.search, entrant.range, outcomes[i]);
    }
  }

 private:
  std::string config(const Entrant& entrant, int candidate) const {
    return candidate == untuned_candidate ? std::string(Outcome::untuned)
                                          : searches_[entrant.search].candidates[candidate].config;
  }

  void enter_candidates(Entrant& entrant) const {
    const Search& search = searches_[entrant.search];
    const int64_t size = search.size.size.evaluate(symbols_);
    for (int i = 0; i < std::ssize(search.candidates); ++i) {
      const auto& [name, suits] = search.candidates[i];
      if (size >= suits.min && size <= suits.max && !search.dropped.contains(name) &&
          !dropped_.contains({entrant.search, i}))
        entrant.field.push_back(i);
    }
  }

  void check_field(TrialRun& run) {
    // Even a poor candidate takes far less than this.
    const auto patience = static_cast<unsigned>(2 + 50 * run.microseconds() / 1e6);
    for (Entrant& entrant : entrants_) {
      if (entrant.field.empty()) continue;
      run.prepare_checks(entrant.search);
      std::erase_if(entrant.field, [&](int candidate) {
        observer_.on_risk({{entrant.search, candidate}});
        alarm(patience);
        const std::string failure = run.check(entrant.search, candidate);
        alarm(0);
        observer_.on_risk({});
        if (failure.empty()) return false;
        dropped_.insert({entrant.search, candidate});
        observer_.on_dropped(entrant.search, candidate, failure);
        return true;
      });
    }
  }

  /// Each round samples the backend's own choice and the whole field, so that drift hits all alike.
  void sample_field(size_t conditions, int rounds) {
    size_t turns = 0;
    for (Entrant& entrant : entrants_) {
      entrant.times.clear();
      if (!entrant.field.empty()) turns = std::max(turns, entrant.field.size() + 1);
    }
    for (size_t condition = 0; condition < conditions && turns > 0; ++condition) {
      runs_[condition].time_model(Selection(searches_.size(), untuned_candidate));
      for (int round = 0; round < rounds; ++round) {
        for (size_t turn = 0; turn < turns; ++turn) sample_turn(condition, (turn + round) % turns);
      }
    }
  }

  /// Turn 0 is the backend's own choice.
  void sample_turn(size_t condition, size_t turn) {
    Selection selection(searches_.size(), untuned_candidate);
    std::vector<int> wanted;
    for (const Entrant& entrant : entrants_) {
      if (entrant.field.empty() || turn > entrant.field.size()) continue;
      wanted.push_back(entrant.search);
      if (turn > 0) selection[entrant.search] = entrant.field[turn - 1];
    }
    const std::vector<double> times = runs_[condition].time_steps(selection, wanted);
    for (Entrant& entrant : entrants_) {
      if (std::ranges::count(wanted, entrant.search) == 0) continue;
      auto& by_condition = entrant.times[selection[entrant.search]];
      by_condition.resize(condition + 1);
      by_condition[condition].push_back(times[entrant.search]);
    }
  }

  static std::vector<Ratios> ratios(const Entrant& entrant, int candidate) {
    const auto &own = entrant.times.at(candidate), &base = entrant.times.at(untuned_candidate);
    std::vector<Ratios> conditions(own.size());
    for (size_t i = 0; i < own.size(); ++i)
      std::ranges::transform(own[i], base[i], std::back_inserter(conditions[i].samples),
                             std::divides{});
    return conditions;
  }

  /// Below 0 if the candidate is the faster on the whole.
  static double score(const Entrant& entrant, int candidate) {
    double sum = 0;
    for (const Ratios& condition : ratios(entrant, candidate))
      sum += std::log(median(condition.samples));
    return sum;
  }

  Outcome keep_finalists(Entrant& entrant) const {
    Outcome outcome{searches_[entrant.search].size.size.evaluate(symbols_), "", {}};
    for (const auto& [candidate, times] : entrant.times)
      outcome.trials.push_back({config(entrant, candidate), median(times.front())});
    std::ranges::sort(entrant.field, {}, [&](int candidate) { return score(entrant, candidate); });
    std::erase_if(entrant.field, [&](int candidate) { return score(entrant, candidate) >= 0; });
    entrant.field.resize(std::min<size_t>(entrant.field.size(), finalist_count));
    return outcome;
  }

  static void pick_winner(Entrant& entrant) {
    for (const int candidate : entrant.field) {
      if (wins(ratios(entrant, candidate)) &&
          score(entrant, candidate) < score(entrant, entrant.winner))
        entrant.winner = candidate;
    }
  }

  bool winners_slow_the_model(int rounds) {
    const Selection untuned(searches_.size(), untuned_candidate);
    Selection tuned = untuned;
    for (const Entrant& entrant : entrants_) tuned[entrant.search] = entrant.winner;
    if (tuned == untuned) return false;
    return std::ranges::any_of(runs_, [&](TrialRun& run) {
      Ratios whole;
      for (int round = 0; round < rounds; ++round)
        whole.samples.push_back(run.time_model(tuned) / run.time_model(untuned));
      return whole.is_slower();
    });
  }

  const std::vector<Search>& searches_;
  std::vector<Entrant> entrants_;
  const RaceObserver& observer_;
  Dropped& dropped_;
  Sizes symbols_;
  size_t ranking_conditions_;
  std::deque<TrialRun> runs_;  // The conditions: each point with each session.
};

}  // namespace

void run_races(const TrialModel& model, const RaceObserver& observer) {
  std::deque<Session> sessions;
  sessions.emplace_back(model.folder(), LoadOptions{});
  if (!sessions.front().is_queued() && available_cores() > 1) {
    sessions.emplace_back(model.folder(), LoadOptions{.threads = 1});
  }
  // In the order of the symbols, so the quick heats come first.
  std::map<std::vector<Sizes>, std::vector<Entrant>> heats;
  for (int search = 0; search < std::ssize(model.searches()); ++search) {
    for (int range = 0; const SearchRange& open : model.searches()[search].ranges) {
      if (!open.outcome) heats[open.points].push_back({search, range});
      ++range;
    }
  }
  Dropped dropped;
  for (const auto& [points, entrants] : heats)
    Heat(model, sessions, points, entrants, observer, dropped).run();
}

}  // namespace ingot
