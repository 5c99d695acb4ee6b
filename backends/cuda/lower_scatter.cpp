#include "backends/cuda/lowering.h"

namespace ingot::cuda {

LoweredTask lower(const ScatterTask& task, KernelWriter& writer, const DeviceProfile& /*profile*/) {
  const bool in_order = !task.combine.empty();
  writer.input("indices", task.indices);
  writer.input("updates", task.updates);
  writer.output("y", task.output);
  if (in_order)
    writer.function("combine", task.combine, {"acc", "at.load(updates)"});
  else
    writer.function("combine", ScalarProgram::identity(task.output.dtype), {"at.load(updates)"});
  const std::string call =
      fmt::format("scatter<{}>({}, indices, y, combine, bad_index)", in_order,
                  writer.sizes({task.outer, task.count, task.inner, task.limit}));
  return one_launch(
      sweep("scatter.cuh", {1, 1, 1}, task.outer * (in_order ? 1 : task.count), task.inner, call),
      true);
}

}  // namespace ingot::cuda
