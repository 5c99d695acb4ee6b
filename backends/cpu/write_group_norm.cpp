#include "backends/cpu/write_kernels.h"
#include "backends/source/cpp_text.h"

namespace ingot::cpu {

Written write_kernel(KernelWriter& out, const GroupNormTask& task,
                     const DeviceProfile& /*profile*/) {
  constexpr int run = 128, words_in_moments = 2;
  const std::string input = out.input("x", task.input), sink = out.sink(task.sink);
  const std::string partials =
      out.scratch("partials", DType::i64,
                  task.batch * ceil_div(task.pixels, run) * task.groups * words_in_moments);
  out.line("constexpr GroupNormConfig config{{.channels = {}, .groups = {}, .run = {}}};",
           task.channels, task.groups, run);
  out.line("group_norm<config>(executor.pool, {}, {}, {}, {}, {}, {});", out.size(task.batch),
           out.size(task.pixels), cpp_number(task.epsilon, DType::f32), input, sink, partials);
  return {{"group_norm.h"}, ""};
}

}  // namespace ingot::cpu
