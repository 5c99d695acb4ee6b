#include "backends/cpu/write_kernels.h"

namespace ingot::cpu {

Written write_kernel(KernelWriter& out, const TopKTask& task, const DeviceProfile& /*profile*/) {
  const std::string input = out.input("x", task.input), output = out.output("y", task.output),
                    room = out.scratch("room", DType::i64, 2 * task.rows * task.k);
  out.line("top_k<{}>(executor.pool, {}, {}, {}, {});", task.largest,
           out.sizes({task.rows, task.length, task.k}), input, output, room);
  return {{"ranking.h"}, "heap"};
}

Written write_kernel(KernelWriter& out, const SuppressionTask& task,
                     const DeviceProfile& /*profile*/) {
  const Dim rows = task.batch * task.classes;
  out.input("boxes", task.boxes);
  out.input("scores", task.scores);
  out.input("most_overlap", task.most_overlap);
  out.input("least_score", task.least_score);
  out.output("y", task.output);
  out.scratch("room", DType::i64, 2 * rows * task.count);
  out.scratch("kept", DType::f32, 4 * rows * task.most);
  out.line(
      "suppress(executor.pool, {{{}}}, boxes, scores, *most_overlap.data, *least_score.data, y, "
      "room, kept);",
      out.sizes({task.batch, task.classes, task.count, task.most}));
  return {{"ranking.h"}, "heap"};
}

}  // namespace ingot::cpu
