// Softmax and the norms.
#include "backends/cuda/lowering.h"
#include "backends/source/cpp_text.h"

namespace ingot::cuda {
namespace {

Ranking<rt::NormalizeConfig> rank_normalizers(const RowTask& task) {
  constexpr int most_held = 4, most_threads = 512;
  int width = aligned_vector(task.length, {task.input, task.sink.output});
  while (task.length.is_static() && task.length.value() % width != 0) width /= 2;
  const Dim vectors = ceil_div(task.length, width);
  const auto sharing = [&](int threads) {
    const int64_t held = ceil_div(vectors, threads).range().max;
    return rt::NormalizeConfig{width, static_cast<int>(std::clamp<int64_t>(held, 1, most_held)),
                               threads};
  };
  if (task.length.is_static()) {
    const int for_one_each = covering(vectors, 1, rt::warp_size);
    return {{sharing(covering(ceil_div(vectors, most_held), for_one_each, most_threads))}};
  }
  return {{sharing(most_threads), {vectors, int64_t{2} * rt::warp_size * most_held + 1}},
          {sharing(rt::warp_size)}};
}

LoweredTask lower_with(const RowTask& task, const std::string& then, KernelWriter& writer) {
  writer.input("x", task.input);
  writer.sink(task.sink);
  const std::string call = fmt::format("normalize<config, {}>({}, {}, x, y, sink, {})",
                                       to_text(task.kind), writer.sizes({task.rows, task.length}),
                                       cpp_number(task.epsilon, DType::f32), then);
  return {alternatives(rank_normalizers(task), [&](const rt::NormalizeConfig& config) {
    return std::vector<Launch>{{"normalize.cuh", to_text(config), call, config.threads(),
                                ceil_div(task.rows, config.rows()) * min(task.length, 1)}};
  })};
}

}  // namespace

LoweredTask lower(const RowTask& task, KernelWriter& writer, const DeviceProfile& /*profile*/) {
  return lower_with(task, "[](auto, auto) {}", writer);
}

bool maps_rows_again(const Task& first, const Task& second) {
  const auto* rows = std::get_if<RowTask>(&first);
  const auto* map = std::get_if<MapTask>(&second);
  if (!rows || !map || map->source.inputs.size() != 1 || map->rows != 1 ||
      map->columns != rows->rows * rows->length)
    return false;
  const Access &result = rows->sink.output, &read = map->source.inputs.front();
  return read.buffer == result.buffer && read.offset == result.offset && read.columns.is_dense() &&
         map->output.columns.is_dense() && result.columns.is_dense() &&
         result.rows == map_over({{rows->rows, rows->length}});
}

LoweredTask lower_rows_and_map(const RowTask& task, const MapTask& map, KernelWriter& writer) {
  Access second = task.sink.output;
  std::tie(second.buffer, second.dtype, second.offset) =
      std::tie(map.output.buffer, map.output.dtype, map.output.offset);
  const std::string z = writer.output("z", second),
                    mapped = writer.function("mapped", map.source.program, {"acc"});
  return lower_with(
      task, fmt::format("[=](auto x, auto at) {{ at.store({}, {}(x, at)); }}", z, mapped), writer);
}

}  // namespace ingot::cuda
