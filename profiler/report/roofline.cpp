#include "profiler/report/roofline.h"

#include <array>

namespace ingot::profiling {
namespace {

/// A GPU's profile gives the tensor cores' peak alone, so the plain one is estimated from above.
double plain_gpu_gflops(const DeviceProfile& profile) {
  constexpr double gigahertz = 2;
  return std::min(profile.peak_gflops, 2 * gigahertz * profile.f32_lanes() * profile.workers);
}

}  // namespace

double Ceilings::gflops_for(const Manifest::Step& step) const {
  if (size_of(step.arithmetic) == 1) return byte_gops;
  if (size_of(step.arithmetic) == 2) return gflops;
  return step.config.find(".uses_tf32 = true") == std::string::npos ? plain_gflops : gflops / 2;
}

Ceilings ceilings_of(const DeviceProfile& profile, int cores) {
  constexpr double call_microseconds = 0.1, launch_microseconds = 5;
  if (backend_of(profile).runs_on_host()) {
    return {profile.peak_gflops * cores,
            profile.peak_gflops * cores,
            profile.peak_gbytes_per_second * cores,
            profile.l2_bytes * cores,
            call_microseconds,
            profile.peak_int8_gops * cores};
  }
  return {profile.peak_gflops, plain_gpu_gflops(profile), profile.peak_gbytes_per_second,
          profile.l2_bytes,    launch_microseconds,       2 * profile.peak_gflops};
}

std::string to_string(Bound bound) {
  constexpr std::array names{"unknown", "compute", "memory", "cache", "latency"};
  return names.at(static_cast<size_t>(bound));
}

Verdict judge(const Work& work, double microseconds, const Ceilings& ceilings) {
  if (work.peak_gflops <= 0 || ceilings.gbytes_per_second <= 0) return {};
  // The ceiling is that of pure reads, which a kernel that also writes can pass by a little.
  constexpr double memory_margin = 1.1;
  const double compute = work.flops / work.peak_gflops / 1e3,
               memory = work.bytes / ceilings.gbytes_per_second / 1e3;

  Verdict verdict;
  verdict.is_in_cache = work.fits_in_cache || memory > memory_margin * microseconds;
  verdict.floor = verdict.is_in_cache ? compute : std::max(compute, memory);
  const double reached = microseconds > 0 ? verdict.floor / microseconds : 0;
  if (microseconds < ceilings.fixed_microseconds && reached < 0.25)
    verdict.bound = Bound::latency;
  else if (compute >= memory || (verdict.is_in_cache && reached >= 0.5))
    verdict.bound = Bound::compute;
  else
    verdict.bound = verdict.is_in_cache ? Bound::cache : Bound::memory;
  if (verdict.bound != Bound::cache && microseconds > 0) verdict.of_ceiling = reached;
  return verdict;
}

}  // namespace ingot::profiling
