// Kernels that normalise rows: softmax and the norms.
#include "backends/cpu/write_kernels.h"
#include "backends/source/cpp_text.h"

namespace ingot::cpu {

Written write_kernel(KernelWriter& out, const RowTask& task, const DeviceProfile& /*profile*/) {
  constexpr std::array kernels{"softmax<Softmax::plain>", "softmax<Softmax::logarithmic>",
                               "norm<Norm::layer>", "norm<Norm::rms>"};
  const bool is_norm =
      task.kind == RowTask::Kind::layer_norm || task.kind == RowTask::Kind::rms_norm;
  const std::string input = out.input("x", task.input), sink = out.sink(task.sink);
  out.line("{}(executor.pool, {}, {}, {}{}, {});", kernels.at(static_cast<size_t>(task.kind)),
           out.size(task.rows), out.size(task.length),
           is_norm ? cpp_number(task.epsilon, DType::f32) + ", " : "", input, sink);
  return {{"rows.h"}, ""};
}

}  // namespace ingot::cpu
