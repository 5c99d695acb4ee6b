// How fast a kernel could be, and what holds it back.
#pragma once

#include <optional>

#include "artifact/manifest.h"

namespace ingot::profiling {

/// The rates of all the hardware that a run uses. 0 if not known.
struct Ceilings {
  double gflops = 0;        ///< For products of 16-bit types: on a GPU, the tensor cores.
  double plain_gflops = 0;  ///< For all other arithmetic.
  double gbytes_per_second = 0;
  int64_t cache_bytes = 0;
  double fixed_microseconds = 0;  ///< What a kernel may cost before it does any work.
  double byte_gops = 0;           ///< For products of 8-bit types.

  double gflops_for(const Manifest::Step& step) const;
};

/// `cores` counts on a CPU only.
Ceilings ceilings_of(const DeviceProfile& profile, int cores);

enum class Bound : uint8_t { unknown, compute, memory, cache, latency };
std::string to_string(Bound bound);

struct Work {
  double flops = 0, bytes = 0;
  double peak_gflops = 0;
  bool fits_in_cache = false;  ///< Together with all else that the run touches.
};

struct Verdict {
  Bound bound = Bound::unknown;
  double floor = 0;  ///< The microseconds that the work takes at the ceilings that apply to it.
  /// The floor over the time; nothing if the limit is a cache's bandwidth, which no profile has.
  std::optional<double> of_ceiling;
  bool is_in_cache = false;
};

/// The memory ceiling does not apply to data that fits in the cache, or that came faster than
/// memory can deliver it.
Verdict judge(const Work& work, double microseconds, const Ceilings& ceilings);

}  // namespace ingot::profiling
