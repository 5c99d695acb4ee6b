// Softmax, the norms and attention.
#include "backends/cuda/lowering.h"
#include "backends/source/cpp_text.h"

namespace ingot::cuda {

LoweredTask lower(const RowTask& task, KernelWriter& writer, const DeviceProfile& /*profile*/) {
  writer.input("x", task.input);
  writer.sink(task.sink);
  const std::string call =
      fmt::format("normalize<config, {}>({}, {}, x, y, sink)", to_text(task.kind),
                  sizes(writer, {task.rows, task.length}), cpp_number(task.epsilon, DType::f32));
  return {alternatives(rank_normalizers(task), [&](const rt::NormalizeConfig& config) {
    return std::vector<Launch>{{"normalize.cuh", to_text(config), call, config.threads(),
                                ceil_div(task.rows, config.rows()) * min(task.length, 1)}};
  })};
}

LoweredTask lower(const AttentionTask& task, KernelWriter& writer, const DeviceProfile& profile) {
  writer.declare("q", matrix_rows(writer.input_view("q", task.q), task.key_depth, task.q));
  writer.declare("k", matrix_rows(writer.input_view("k", task.k), task.key_depth, task.k));
  writer.declare("v", matrix_rows(writer.input_view("v", task.v), task.value_depth, task.v));
  writer.scores(task);
  writer.sink(task.sink);
  const std::string call = fmt::format("attention<config, {}>({}, q, k, v, scores, y, sink)",
                                       task.zeroes_nan, sizes(writer, {task.m, task.n}));
  return {alternatives(rank_attentions(task, profile), [&](const rt::AttentionConfig& config) {
    return std::vector<Launch>{{.header = "attention.cuh",
                                .config = to_text(config),
                                .call = call,
                                .threads = config.threads(),
                                .blocks = block_count(task, config),
                                .shared_bytes = config.shared_bytes(),
                                .resident_blocks = resident_blocks(config)}};
  })};
}

}  // namespace ingot::cuda
