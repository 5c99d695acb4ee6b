// Only some cores of a chip may have an instruction that the kernels use.
#pragma once

#ifdef __linux__
#include <sched.h>
#endif

namespace ingot::rt {

/// How many of the first cores the kernels run on; 0 for all. The compiler emits it.
int able_cores();

#ifdef __linux__
/// Keeps this thread, and those that it starts, on those cores for as long as it lives.
class OnAbleCores {
 public:
  OnAbleCores() {
    if (able_cores() == 0) return;
    cpu_set_t able;
    CPU_ZERO(&able);
    for (int core = 0; core < able_cores(); ++core) CPU_SET(core, &able);
    is_moved_ = sched_getaffinity(0, sizeof before_, &before_) == 0 &&
                sched_setaffinity(0, sizeof able, &able) == 0;
  }
  OnAbleCores(const OnAbleCores&) = delete;
  OnAbleCores& operator=(const OnAbleCores&) = delete;
  ~OnAbleCores() {
    if (is_moved_) sched_setaffinity(0, sizeof before_, &before_);
  }

  bool holds() const { return is_moved_ || able_cores() == 0; }

 private:
  cpu_set_t before_;
  bool is_moved_ = false;
};
#else
struct OnAbleCores {
  bool holds() const { return able_cores() == 0; }
};
#endif

}  // namespace ingot::rt
