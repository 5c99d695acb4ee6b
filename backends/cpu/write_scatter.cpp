#include "backends/cpu/write_kernels.h"

namespace ingot::cpu {

Written write_kernel(KernelWriter& out, const ScatterTask& task, const DeviceProfile& /*profile*/) {
  out.input("indices", task.indices);
  out.input("updates", task.updates);
  out.output("y", task.output);
  const std::string combine =
      task.combine.empty() ? "Replace{}"
                           : out.function("combine", task.combine, {"acc", "at.load(updates)"});
  out.line("scatter(executor, {}, indices, updates, y, {});",
           out.sizes({task.outer, task.count, task.inner, task.limit}), combine);
  return {{"scatter.h"}, ""};
}

}  // namespace ingot::cpu
