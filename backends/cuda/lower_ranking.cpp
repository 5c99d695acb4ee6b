#include "backends/cuda/lowering.h"

namespace ingot::cuda {

LoweredTask lower(const TopKTask& task, KernelWriter& writer, const DeviceProfile& /*profile*/) {
  writer.input("x", task.input);
  writer.output("y", task.output);
  const std::string call = fmt::format("top_k<{}>({}, x, y)", task.largest,
                                       writer.sizes({task.rows, task.length, task.k}));
  return one_launch(sweep("ranking.cuh", {1, 1, 1}, task.rows, task.length, call));
}

LoweredTask lower(const SuppressionTask& task, KernelWriter& writer,
                  const DeviceProfile& /*profile*/) {
  const Dim rows = task.batch * task.classes;
  writer.input("boxes", task.boxes);
  writer.input("scores", task.scores);
  writer.input("most_overlap", task.most_overlap);
  writer.input("least_score", task.least_score);
  writer.output("y", task.output);
  writer.scratch("is_left", DType::i32, rows * task.count);
  const std::string call =
      fmt::format("suppress({}, boxes, scores, most_overlap, least_score, y, is_left)",
                  writer.sizes({task.classes, task.count, task.most}));
  return one_launch(sweep("ranking.cuh", {1, 1, 1}, rows, rt::SweepConfig::threads, call));
}

}  // namespace ingot::cuda
