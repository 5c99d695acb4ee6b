#include "profiler/ceilings.h"

#include <spdlog/spdlog.h>

#include <sstream>

#include "artifact/build/jobs.h"
#include "artifact/build/process.h"
#include "artifact/build/toolchain.h"
#include "artifact/outside_run.h"
#include "backends/backend.h"
#include "targets/dot_products.h"
#include "targets/instruction_sets.h"
#include "targets/targets.h"

namespace ingot {
namespace {

/// A program of its own, so that an instruction that this processor lacks ends only that program.
/// Whatever else the machine does can only slow it down, so the fastest round counts, and only the
/// time for which it had a core.
constexpr std::string_view probe_source = R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "profiler/ceiling_loops.h"
#include "runtime/cpu/features.h"

using namespace ingot;

double own_microseconds() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

template <class Loop>
double best_billions_per_second(Index work, int rounds, Loop loop) {
  double fastest = 1e30;
  for (int round = 0; round < rounds; ++round) {
    const double start = own_microseconds();
    [[maybe_unused]] const volatile float result = loop();
    const double time = own_microseconds() - start;
    if (time < fastest) fastest = time;
  }
  return work / fastest / 1e3;
}

int main() {
  constexpr Index flops = 200'000'000, bytes = Index{512} << 20;  // Far more than a cache holds.
  void* data = aligned_alloc(2 << 20, bytes);
  FILE* rates = fopen("rates.txt", "w");
  if (!data || !rates) return perror("probe"), 1;
  rt::has_amx();  // Asks for the tile registers.
  madvise(data, bytes, MADV_HUGEPAGE);
  memset(data, 0x3c, bytes);
  const auto multiply = [] { return rt::spin_fma(flops); };
  const auto read = [=] { return rt::read_all(static_cast<float*>(data), bytes / sizeof(float)); };
  fprintf(rates, "%.1f %.1f %.1f\n", best_billions_per_second(flops, 100, multiply),
          best_billions_per_second(bytes, 12, read),
          best_billions_per_second(2 * flops, 100, [] { return rt::spin_dots(2 * flops); }));
  return fclose(rates) != 0;
}
)";

CompileJob probe_job(const DeviceProfile& profile) {
  if (!backend_of(profile).runs_on_host())
    fail("only a CPU is measured; for a GPU, write the maker's figures under `peak`");
  return backend_of(profile).kernel_job("probe.cpp", profile);
}

/// GFLOP/s, GB/s and GOP/s, as text.
std::string run_probe(const DeviceProfile& profile) {
  require_real_device(profile);
  const CompileJob job = probe_job(profile);
  if (!has_instructions(profile)) fail("this processor lacks {}", needed_instructions(profile));
  if (const DotProduct& dot = dot_product_of(profile); dot.is_here && !dot.is_here())
    fail("this processor lacks {}", dot.needs);
  spdlog::info("measuring the ceilings of one core");
  SourceTree tree;
  tree.add("probe.cpp", std::string(probe_source));
  tree.jobs.push_back(job);
  const std::vector<std::string> link = profile.toolchain.command({job.output, "-o", "probe"});

  const TemporaryFolder folder;
  write_sources(tree, folder.path());
  run_jobs(tree, folder.path(), BuildCache());
  run_command(link, folder.path());
  run_command({(folder.path() / "probe").string()}, folder.path());
  return read_file(folder.path() / "rates.txt");
}

std::string measure_rates(const DeviceProfile& profile) {
  return in_context("cannot measure the ceilings of " + in_quotes(profile.name),
                    [&] { return run_probe(profile); });
}

DeviceProfile with_rates(DeviceProfile profile, const std::string& rates) {
  std::istringstream(rates) >> profile.peak_gflops >> profile.peak_gbytes_per_second >>
      profile.peak_int8_gops;
  if (profile.peak_gflops <= 0 || profile.peak_gbytes_per_second <= 0)
    fail("the ceilings of {} are too low to measure", in_quotes(profile.name));
  return profile;
}

}  // namespace

DeviceProfile with_measured_peak(DeviceProfile profile) {
  const std::string rates = measure_rates(with_installed_compiler(profile));
  return with_rates(std::move(profile), rates);
}

DeviceProfile with_cached_peak(DeviceProfile profile, const fs::path& folder) {
  const BuildCache cache(folder);
  const std::string key =
      content_hash(to_yaml(find_target("host")) + shell_text(probe_job(profile).command));
  if (const auto known = cache.find(key)) return with_rates(std::move(profile), *known);
  const std::string rates = measure_rates(profile);
  profile = with_rates(std::move(profile), rates);
  cache.store(key, rates);
  return profile;
}

}  // namespace ingot
