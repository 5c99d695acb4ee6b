// The whole model with all candidates of some searches built in. Each search has an empty input
// whose first size picks its candidate, so candidates run between their real neighbours, on the
// data and in the caches that those leave, through the ordinary entry.
#pragma once

#include "artifact/bound_call.h"
#include "profiler/tuning/search.h"

namespace ingot {

/// For each search, the number of a candidate.
using Selection = std::vector<int>;
/// In a Selection: the backend's own choice.
inline constexpr int untuned_candidate = -1;

class TrialModel {
 public:
  /// With `is_built`, an earlier process has left the artifact in the folder.
  TrialModel(Graph graph, const DeviceProfile& target, const std::vector<Search>& searches,
             const fs::path& folder, bool is_built);

  const fs::path& folder() const { return folder_; }
  const Emitted& emitted() const { return emitted_; }
  const std::vector<Search>& searches() const { return searches_; }

 private:
  fs::path folder_;
  const std::vector<Search>& searches_;
  Emitted emitted_;
};

/// That model on a device, with sample inputs of one size.
class TrialRun {
 public:
  TrialRun(const TrialModel& model, const Session& session, const Sizes& symbols);

  /// Runs the model up to the search's step, and remembers what the backend's own choice gives.
  void prepare_checks(int search);
  /// Why the candidate's result is wrong; empty if it is right.
  std::string check(int search, int candidate);

  /// One sample, in microseconds, of each wanted search's step under the selection.
  std::vector<double> time_steps(const Selection& selection, const std::vector<int>& wanted);
  /// One sample of the whole model.
  double time_model(const Selection& selection);
  /// Of the whole model, roughly.
  double microseconds() const { return microseconds_; }

 private:
  void select(const Selection& selection);
  Selection only(int search, int candidate) const;
  template <class Work>
  double timed(Work work) const;
  std::vector<double> time_in_sequence(const Selection& selection);
  double time_by_difference(int search, int candidate);
  Tensor run_step_alone(int search, int candidate);

  const TrialModel& model_;
  const Session& session_;
  Sizes symbols_;
  BoundCall call_;
  double microseconds_ = 0;
  int repeats_ = 1;  // Runs in one sample.
  std::map<int, double> step_microseconds_;

  // Of the step that is being checked: its output's buffer, and the elements that it writes.
  void* memory_ = nullptr;
  std::vector<int64_t> written_;
  Tensor poisoned_, expected_;
};

}  // namespace ingot
