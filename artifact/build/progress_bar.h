#pragma once

#include <chrono>
#include <cstdio>
#include <mutex>
#include <string_view>

namespace ingot {

/// Shows how far work has come once it has taken a second: on a terminal as one line, and elsewhere
/// in the log, every ten seconds. Threads may share it.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(double share_done, std::string_view text);

 private:
  using Clock = std::chrono::steady_clock;

  int terminal_;  // -1 if there is none.
  bool is_drawn_ = false;
  Clock::time_point start_ = Clock::now(), last_logged_ = start_;
  std::mutex mutex_;
};

}  // namespace ingot
