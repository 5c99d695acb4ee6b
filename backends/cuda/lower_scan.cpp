// Running sums.
#include "backends/cuda/lowering.h"

namespace ingot::cuda {
namespace {

Ranking<rt::ScanConfig> rank_scans(const ScanTask& task, const DeviceProfile& profile) {
  constexpr int threads = rt::ScanConfig::threads;
  // Where there are lines enough side by side, a thread for each reads along memory.
  const Dim side_by_side = provably_le(rt::warp_size, task.inner) ? task.outer * task.inner : 0;
  return {{{1}, {side_by_side, int64_t{threads} * profile.workers / 4}},
          {{threads}, {task.length, int64_t{16} * rt::warp_size}},
          {{covering(ceil_div(task.length, 4), 1, rt::warp_size)}}};
}

}  // namespace

LoweredTask lower(const ScanTask& task, KernelWriter& writer, const DeviceProfile& profile) {
  writer.source(task.source);
  writer.sink(task.sink);
  const std::string call =
      fmt::format("scan<config, {}, {}>({{{}}}, source, sink)", task.exclusive, task.reverse,
                  sizes(writer, {task.outer, task.length, task.inner}));
  return {alternatives(rank_scans(task, profile), [&](const rt::ScanConfig& config) {
    return std::vector<Launch>{{"scan.cuh", to_text(config), call, rt::ScanConfig::threads,
                                ceil_div(task.outer * task.inner, config.lines())}};
  })};
}

}  // namespace ingot::cuda
