// Softmax and the norms.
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

}  // namespace ingot::cuda
