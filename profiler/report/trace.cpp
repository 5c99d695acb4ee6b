#include <cmath>

#include "artifact/json.h"
#include "profiler/report/formats.h"

namespace ingot::profiling {
namespace {

/// Perfetto counts in nanoseconds, and drops slices that its rounding has made overlap.
int64_t nanoseconds(double microseconds) { return std::llround(microseconds * 1e3); }

enum Track : uint8_t { run_track = 1, kernel_track = 2 };

Json label(const char* kind, Track track, const std::string& name) {
  return {{"ph", "M"}, {"pid", 1}, {"tid", track}, {"name", kind}, {"args", {{"name", name}}}};
}

Json slice(Track track, const std::string& name, int64_t start, int64_t length, const Json& facts) {
  return {{"ph", "X"},
          {"pid", 1},
          {"tid", track},
          {"name", name},
          {"ts", static_cast<double>(start) / 1e3},
          {"dur", static_cast<double>(length) / 1e3},
          {"args", facts}};
}

}  // namespace

std::string report_trace(const Report& report) {
  Json events{label("process_name", run_track, run_description(report.conditions)),
              label("thread_name", run_track, "run"), label("thread_name", kernel_track, "kernels"),
              slice(run_track, report.manifest.name, 0, nanoseconds(report.latency.median),
                    {{"notes", report.notes}})};
  int64_t start = 0;
  for (size_t i = 0; i < report.kernels.size(); ++i) {
    const Manifest::Step& step = report.manifest.steps[i];
    const Report::Kernel& kernel = report.kernels[i];
    const int64_t length = nanoseconds(kernel.measured.time);
    events.push_back(slice(kernel_track, step.kernel, start, length,
                           {{"kernel", i},
                            {"origins", step.origins},
                            {"dims", step.dims},
                            {"config", step.config},
                            {"flops", kernel.work.flops},
                            {"bytes", kernel.work.bytes},
                            {"bound", to_string(kernel.verdict.bound)}}));
    start += length;
  }
  return json_text({{"displayTimeUnit", "ns"}, {"traceEvents", events}});
}

}  // namespace ingot::profiling
