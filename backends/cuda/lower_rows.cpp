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

}  // namespace

LoweredTask lower(const RowTask& task, KernelWriter& writer, const DeviceProfile& /*profile*/) {
  writer.input("x", task.input);
  writer.sink(task.sink);
  const std::string call =
      fmt::format("normalize<config, {}>({}, {}, x, y, sink)", to_text(task.kind),
                  writer.sizes({task.rows, task.length}), cpp_number(task.epsilon, DType::f32));
  return {alternatives(rank_normalizers(task), [&](const rt::NormalizeConfig& config) {
    return std::vector<Launch>{{"normalize.cuh", to_text(config), call, config.threads(),
                                ceil_div(task.rows, config.rows()) * min(task.length, 1)}};
  })};
}

}  // namespace ingot::cuda
