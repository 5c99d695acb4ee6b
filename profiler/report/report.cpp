#include "profiler/report/report.h"

#include <spdlog/spdlog.h>

#include <cmath>

#include "profiler/blas_baseline.h"
#include "profiler/ceilings.h"
#include "profiler/sample_inputs.h"
#include "profiler/step_work.h"
#include "runtime/cpu/cores.h"
#include "targets/processor.h"

namespace ingot::profiling {
namespace {

bool is_on_cpu(const Manifest& manifest) { return backend_of(manifest.target).runs_on_host(); }

/// A CPU's artifact may have been compiled elsewhere, so this machine is asked for its name.
std::string device_name(const Manifest& manifest) {
  if (!is_on_cpu(manifest)) return manifest.target.name;
  const std::string chip = this_processor().name;
  return chip.empty() ? "this machine" : chip;
}

/// Half of the L3 cache, which no profile describes: other programs have their data there too.
int64_t usable_l3_bytes() { return this_processor().l3_bytes / 2; }

/// An artifact runs where there is no compiler, and its times are worth having there too.
DeviceProfile target_with_peak(const Manifest& manifest) {
  const bool lacks_bytes =
      manifest.target.peak_int8_gops == 0 &&
      std::ranges::count(manifest.steps, DType::i8, &Manifest::Step::arithmetic) > 0;
  if ((manifest.target.peak_gflops > 0 && !lacks_bytes) || !is_on_cpu(manifest))
    return manifest.target;
  try {
    return with_cached_peak(manifest.target);
  } catch (const std::runtime_error& error) {
    spdlog::warn("{}", error.what());
    return manifest.target;
  }
}

void add_kernels(Report& report, const std::vector<StepTime>& times,
                 const std::vector<StepWork>& steps, const Sizes& sizes) {
  const bool fits_in_cache = touched_bytes(report.manifest, sizes) <= report.ceilings.cache_bytes;
  for (size_t i = 0; i < times.size(); ++i) {
    const Work work{steps[i].flops, steps[i].bytes,
                    report.ceilings.gflops_for(report.manifest.steps[i]), fits_in_cache};
    report.kernels.push_back({times[i], work, judge(work, times[i].time, report.ceilings),
                              steps[i].times_taken == 1 ? steps[i].product : Extents(),
                              std::nullopt});
  }
}

void add_openblas(Report& report, double seconds) {
  std::map<Extents, double> times;
  for (const Report::Kernel& kernel : report.kernels) {
    if (!kernel.product.empty()) times[kernel.product] = 0;
  }
  for (auto& [sizes, time] : times) {
    time = time_openblas(sizes[0], sizes[1], sizes[2], sizes[3], report.conditions.threads,
                         seconds / static_cast<double>(times.size()));
  }
  for (Report::Kernel& kernel : report.kernels) {
    if (times[kernel.product] > 0) kernel.openblas = times[kernel.product];
  }
}

std::vector<std::string> notes_on(const Report& report) {
  std::vector<std::string> notes;
  if (!is_on_cpu(report.manifest)) {
    notes.emplace_back(
        "Kernels can overlap on this GPU: one may start while the one before it still runs. A "
        "kernel's time is what it adds to the run, which can be less than it takes alone.");
  }
  if (report.ceilings.plain_gflops < report.ceilings.gflops) {
    notes.push_back(
        fmt::format("Only products of 16-bit types or in TF32 use the tensor cores. All else is "
                    "held against an estimated {:.0f} TFLOP/s.",
                    report.ceilings.plain_gflops / 1e3));
  }
  if (report.manifest.has_flow) {
    notes.emplace_back(
        "This run has branches, loops or sizes that depend on data. A kernel's time and work are "
        "those of all its turns, and 0 in a branch that these inputs do not take.");
  }
  if (!report.of_roofline())
    notes.emplace_back("The ceilings are not known: the target's profile has no `peak`.");
  const auto in_cache = std::ranges::count_if(
      report.kernels, [](const Report::Kernel& kernel) { return kernel.verdict.is_in_cache; });
  if (in_cache > 0) {
    notes.push_back(fmt::format(
        "The data of {} of {} kernels stays in cache, where the memory ceiling is no limit; only "
        "their arithmetic counts toward the roofline.",
        in_cache, report.kernels.size()));
  }
  if (const double sum = report.kernel_time() / report.latency.median;
      std::abs(sum - 1) > 0.1 && !report.kernels.empty()) {
    notes.push_back(
        fmt::format("The kernels add up to {:.0f}% of the whole run: {}.", 100 * sum,
                    is_on_cpu(report.manifest) || sum > 1
                        ? "the times are noisy, so measure for longer or on an idle machine"
                        : "the GPU may be waiting for the host to launch each run"));
  }
  return notes;
}

}  // namespace

double Report::kernel_time() const {
  double total = 0;
  for (const Kernel& kernel : kernels) total += kernel.measured.time;
  return total;
}

std::optional<double> Report::of_roofline() const {
  if (ceilings.gflops <= 0) return std::nullopt;
  double floor = 0;
  for (const Kernel& kernel : kernels) floor += kernel.verdict.floor;
  return latency.median > 0 ? floor / latency.median : 0;
}

Report profile(const Session& session, const NamedTensors& inputs, const Options& options) {
  const Manifest& manifest = session.manifest();
  const BoundCall call(session, inputs);
  const int threads = options.threads > 0 ? options.threads : available_cores();

  Report report;
  report.manifest = manifest;
  report.conditions = {device_name(manifest), is_on_cpu(manifest) ? threads : 0,
                       sizes_of(manifest, inputs)};
  const std::vector<StepWork> work = work_of_steps(call);
  const Sizes sizes = call.sizes();
  for (Port& output : report.manifest.outputs) {
    if (manifest.has_flow) output.type.shape = to_shape(evaluate(output.type.shape, sizes));
  }
  report.workspace = lay_out_workspace(manifest, sizes);
  report.ceilings = ceilings_of(target_with_peak(manifest), std::min(threads, available_cores()));
  if (is_on_cpu(manifest))
    report.ceilings.cache_bytes = std::max(report.ceilings.cache_bytes, usable_l3_bytes());

  const Timing warm = time_calls(session, [&] { call.run(); }, options.seconds / 4);
  const RunTimes times = manifest.has_flow ? time_watched_steps(call, warm, options.seconds)
                                           : time_steps(step_runner(call), warm, options.seconds);
  call.wait();
  report.latency = times.whole;
  add_kernels(report, times.steps, work, sizes);
  if (is_on_cpu(manifest)) add_openblas(report, options.seconds / 2);
  report.notes = notes_on(report);
  return report;
}

std::string run_description(const Report::Conditions& conditions) {
  std::vector<std::string> parts{printable(conditions.device)};
  if (const int threads = conditions.threads; threads > 0)
    parts.push_back(fmt::format("{} thread{}", threads, threads == 1 ? "" : "s"));
  for (const auto& [name, size] : conditions.sizes)
    parts.push_back(fmt::format("{}={}", printable(name), size));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace ingot::profiling
