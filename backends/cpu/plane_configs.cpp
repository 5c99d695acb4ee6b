#include "backends/cpu/plane_configs.h"

#include "backends/cpu/kernels/plane_phases.h"
#include "backends/cpu/kernels/sum_limits.h"
#include "backends/cpu/register_tiles.h"
#include "runtime/cpu/thread_pool.h"

namespace ingot::cpu {
namespace {

/// Whether lanes over the result's pixels are better filled, or better stored, than over channels.
bool suits_planes(const SlidingWindow& window, const Dim& channels, const Sink& sink, int lanes) {
  if (provably_le(2 * channels, lanes)) return true;
  const bool is_sliver = provably_lt(2 * window.axes.back().outputs, lanes);
  return sink.output.rows.stride() == 1 && !is_sliver;
}

/// Channels that lie side by side are dealt out to planes one element at a time.
bool is_quick_to_deal(const SlidingWindow& window, const Dim& channels, int lanes) {
  return window.axes.back().pitch == 1 || provably_le(channels, lanes);
}

/// Nothing if the planes of `channels` channels are too large for any block.
std::optional<PlaneConfig> fit_planes(const SlidingWindow& window, int64_t channels, int lanes) {
  // A plane of this many outputs stays in L1. All take half of the scratch, which leaves room for
  // their slack.
  constexpr int64_t positions = 1024, room = rt::ThreadPool::scratch_bytes / 2 / sizeof(float);
  const auto& [z, y, x] = window.axes;
  const rt::Phases down(y.taps, y.stride, y.dilation), across(x.taps, x.stride, x.dilation);
  const double planes = static_cast<double>(channels) * static_cast<double>(z.taps) *
                        static_cast<double>(down.count() * across.count());
  const auto most_floats = static_cast<int64_t>(room / planes);
  if (down.halo() > room || across.halo() > room) return std::nullopt;
  for (int64_t columns = down.halo() == 0 ? positions : positions / 4;
       columns >= int64_t{4} * lanes; columns /= 2) {
    const int64_t pitch = std::clamp<int64_t>(x.outputs.range().max, 1, columns) + across.halo();
    // The rows of the halo are copied again for the next block.
    const int64_t rows = std::min(std::max({positions / pitch, 2 * down.halo(), int64_t{1}}),
                                  most_floats / pitch - down.halo());
    if (rows >= std::max<int64_t>(down.halo(), 1))
      return PlaneConfig{columns, (rows + down.halo()) * pitch};
  }
  return std::nullopt;
}

}  // namespace

std::optional<PlaneConfig> plane_config(const ConvTask& task, const Plan& plan,
                                        const DeviceProfile& profile) {
  // A running sum of this many terms stays accurate. With more inputs, other kernels gain more
  // than the copy of their result costs.
  constexpr int64_t most_terms = rt::longest_sum, few_inputs = 15, most_vectors = 8;
  const Packs packs(profile);
  const int64_t terms = task.window.taps() * task.group_inputs, outputs = task.group_outputs;
  const bool has_few_outputs = 2 * outputs <= packs.lanes;
  const bool is_worth_dealing =
      task.groups == 1 || is_quick_to_deal(task.window, task.input_channels(), packs.lanes);
  if (terms == 0 || terms > most_terms || outputs == 0 || !plan.is_constant(task.weights) ||
      !suits_planes(task.window, task.output_channels(), task.sink, packs.lanes) ||
      !(has_few_outputs || task.group_inputs <= few_inputs) || !is_worth_dealing)
    return std::nullopt;
  const int64_t tile = rt::ceil_div(outputs, rt::ceil_div(outputs, packs.count >= 32 ? 6 : 4));
  std::optional<PlaneConfig> config = fit_planes(task.window, task.group_inputs, packs.lanes);
  if (!config) return std::nullopt;
  config->tile_outputs = tile;
  const int64_t widest = std::clamp<int64_t>((packs.count - 1) / (tile + 1), 1, most_vectors);
  const int64_t in_row = rt::ceil_div(
      std::clamp<int64_t>(task.window.axes.back().outputs.range().max, 1, config->columns),
      packs.lanes);
  config->tile_vectors = rt::ceil_div(in_row, rt::ceil_div(in_row, widest));
  return config;
}

bool pools_planes(const PoolTask& task, const DeviceProfile& profile) {
  // With these, what one pack of outputs reads of a line fits the scratch.
  constexpr int64_t most_stride = 1024, most_span = 16384;
  const int lanes = Packs(profile).lanes;
  const SlidingAxis& x = task.window.axes.back();
  return is_float(task.window.input.dtype) &&
         suits_planes(task.window, task.channels, task.sink, lanes) &&
         is_quick_to_deal(task.window, task.channels, lanes) && x.stride <= most_stride &&
         provably_le(x.span(), most_span);
}

}  // namespace ingot::cpu
