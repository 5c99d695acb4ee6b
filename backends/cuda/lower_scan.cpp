// Running sums.
#include "backends/cuda/lowering.h"

namespace ingot::cuda {
namespace {

constexpr int scan_threads = 256;

/// The threads that share a running sum.
Ranking<int> rank_scans(const ScanTask& task, const DeviceProfile& profile) {
  // Where there are lines enough side by side, a thread for each reads along memory.
  const Dim side_by_side = provably_le(rt::warp_size, task.inner) ? task.outer * task.inner : 0;
  return {{1, {side_by_side, int64_t{scan_threads} * profile.workers / 4}},
          {scan_threads, {task.length, int64_t{16} * rt::warp_size}},
          {covering(ceil_div(task.length, 4), 1, rt::warp_size)}};
}

}  // namespace

LoweredTask lower(const ScanTask& task, KernelWriter& writer, const DeviceProfile& profile) {
  writer.source(task.source);
  writer.sink(task.sink);
  const std::string call =
      fmt::format("scan<config, {}, {}>({{{}}}, source, sink)", task.exclusive, task.reverse,
                  writer.sizes({task.outer, task.length, task.inner}));
  return {alternatives(rank_scans(task, profile), [&](int line_threads) {
    const std::string config =
        fmt::format("ScanConfig{{.threads = {}, .line_threads = {}}}", scan_threads, line_threads);
    return std::vector<Launch>{{"scan.cuh", config, call, scan_threads,
                                ceil_div(task.outer * task.inner, scan_threads / line_threads)}};
  })};
}

}  // namespace ingot::cuda
