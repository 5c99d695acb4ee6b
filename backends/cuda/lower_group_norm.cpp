#include <numeric>

#include "backends/cuda/lowering.h"
#include "backends/source/cpp_text.h"

namespace ingot::cuda {
namespace {

/// The narrowest strip of whole groups and whole vectors that has `least_bytes` of each pixel, or
/// else the widest.
std::optional<rt::GroupNormConfig> with_strip_of(int64_t least_bytes, const GroupNormTask& task) {
  int width = choose_sweep(task.channels, {task.input, task.sink.output}).width;
  while (task.channels % width != 0) width /= 2;
  const auto group = static_cast<int>(task.channels / task.groups);
  std::optional<rt::GroupNormConfig> config;
  for (int unit = std::lcm(group, width), strip = unit; strip <= rt::GroupNormConfig::threads;
       strip += unit) {
    if (task.channels % strip != 0) continue;
    config = {width, group, strip};
    if (strip * size_of(task.input.dtype) >= least_bytes) break;
  }
  return config;
}

}  // namespace

LoweredTask lower(const GroupNormTask& task, KernelWriter& writer, const DeviceProfile& profile) {
  // A round is one vector for each thread. One kernel takes so many, and a slice at least so many.
  constexpr int64_t most_rounds = 4, least_rounds = 2, words_in_moments = 2;
  const auto narrow = with_strip_of(32, task), wide = with_strip_of(128, task);
  if (!narrow || !wide) return lower(task.as_rows(), writer, profile);

  writer.input("x", task.input);
  writer.sink(task.sink);
  const auto strips = [&](const rt::GroupNormConfig& config) {
    return task.batch * (task.channels / config.strip) * min(task.pixels, 1);
  };
  const auto launch = [&](rt::GroupNormConfig config, std::string_view stage, const Dim& slices,
                          const std::string& partials) {
    if (task.pixels.is_static() && slices.is_static()) {
      // Equal batches, since a thread fills up its last one by doing work again.
      constexpr int64_t most_unroll = 6;
      const int64_t rounds =
          std::max<int64_t>(rt::ceil_div(task.pixels.value(), slices.value() * config.rows()), 1);
      config.unroll = static_cast<int>(rt::ceil_div(rounds, rt::ceil_div(rounds, most_unroll)));
    }
    return Launch{
        .header = "group_norm.cuh",
        .config = to_text(config),
        .call = fmt::format("group_norm<config, GroupNormStage::{}>({}, {}, x, y, sink, {})", stage,
                            writer.sizes({task.pixels, task.channels}),
                            cpp_number(task.epsilon, DType::f32), partials),
        .threads = rt::GroupNormConfig::threads,
        .blocks = strips(config),
        .slices = slices,
        .resident_blocks = 1};
  };
  const Dim slices = max(min(floor_div(profile.workers, max(strips(*wide), 1)),
                             floor_div(task.pixels, least_rounds * wide->rows())),
                         1);
  const Ranking<bool> is_sliced{{true, {task.pixels, most_rounds * narrow->rows() + 1}}, {false}};
  return {alternatives(is_sliced, [&](bool takes_two_kernels) {
    if (!takes_two_kernels) return std::vector{launch(*narrow, "both", 1, "nullptr")};
    const std::string partials = writer.scratch(
        "partials", DType::i64, task.batch * task.groups * slices * words_in_moments);
    return std::vector{launch(*wide, "measure", slices, partials),
                       launch(*wide, "apply", slices, partials)};
  })};
}

}  // namespace ingot::cuda
