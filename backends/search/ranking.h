// How a step chooses among its kernels as it runs, by the value of a size.
#pragma once

#include "plan/plan.h"

namespace ingot {

/// `least <= size <= most`, for the sizes of one run. By default it always holds.
struct Condition {
  Dim size = 0;
  int64_t least = 0, most = max_size;

  bool has_least() const { return !provably_le(least, size); }
  bool has_most() const { return most < max_size && !provably_le(size, most); }
  bool always_holds() const { return !has_least() && !has_most(); }
  bool never_holds() const { return provably_lt(size, least) || provably_lt(most, size); }
  Range range() const { return {least, most}; }
};

/// The test in C++, given the text of the size.
inline std::string to_string(const Condition& condition, const std::string& size) {
  if (condition.most == condition.least) return fmt::format("{} == {}", size, condition.least);
  std::vector<std::string> tests;
  if (condition.has_least()) tests.push_back(fmt::format("{} >= {}", size, condition.least));
  if (condition.has_most()) tests.push_back(fmt::format("{} <= {}", size, condition.most));
  return tests.empty() ? "true" : fmt::format("{}", fmt::join(tests, " && "));
}

template <class Config>
struct Ranked {
  Config config;
  Condition when{};
};

/// Best first. Each is right at any size; a run takes the first whose condition holds, and the
/// last one's always does.
template <class Config>
using Ranking = std::vector<Ranked<Config>>;

/// The entries that a run can take. It may pass over one that `may_decline`.
template <class Config>
Ranking<Config> reachable(const Ranking<Config>& ranking,
                          bool (*may_decline)(const Config&) = nullptr) {
  Ranking<Config> kept;
  for (const Ranked<Config>& entry : ranking) {
    if (!entry.when.never_holds()) kept.push_back(entry);
    if (entry.when.always_holds() && !(may_decline && may_decline(entry.config))) break;
  }
  return kept;
}

/// The tuner's choices among the rivals, which `name` tells apart, and then the ranking.
template <class Config>
Ranking<Config> tuned(const std::vector<Choice>& choices, const std::vector<Config>& rivals,
                      const Ranking<Config>& untuned, std::string (*name)(const Config&)) {
  Ranking<Config> ranking;
  for (const auto& [size, range, config] : choices) {
    if (const auto rival = std::ranges::find(rivals, config, name); rival != rivals.end())
      ranking.push_back({*rival, {size, range.min, range.max}});
  }
  ranking.insert(ranking.end(), untuned.begin(), untuned.end());
  return ranking;
}

}  // namespace ingot
