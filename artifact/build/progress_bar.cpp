#include "artifact/build/progress_bar.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

namespace ingot {
namespace {

constexpr const char* erase_line = "\033[K";

/// The Python package reads standard error itself, and passes its terminal beside that.
int find_terminal() {
  if (const char* given = std::getenv("INGOT_PROGRESS_FD"))
    return static_cast<int>(std::strtol(given, nullptr, 10));
  return isatty(STDERR_FILENO) != 0 && spdlog::get_level() == spdlog::level::info ? STDERR_FILENO
                                                                                  : -1;
}

}  // namespace

ProgressBar::ProgressBar() : terminal_(find_terminal()) {}

ProgressBar::~ProgressBar() {
  if (is_drawn_) dprintf(terminal_, "%s", erase_line);
}

void ProgressBar::show(double share_done, std::string_view text) {
  using namespace std::chrono_literals;
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (terminal_ < 0 && now - last_logged_ >= 10s) {
    last_logged_ = now;
    spdlog::info("{}", text);
  }
  if (terminal_ < 0 || now - start_ < 1s) return;
  constexpr size_t length = 24;
  const auto filled = static_cast<size_t>(std::clamp(share_done, 0.0, 1.0) * length);
  // The cursor goes back to the start, so that a log line overwrites the bar.
  const std::string line =
      fmt::format("{}[{:.<{}}] {}\r", erase_line, std::string(filled, '#'), length, text);
  is_drawn_ = dprintf(terminal_, "%s", line.c_str()) > 0;
}

}  // namespace ingot
