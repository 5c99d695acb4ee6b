#include "backends/cpu/write_copy.h"

namespace ingot::cpu {

bool runs_down_rows(const Access& access) {
  return access.rows.is_linear() && access.rows.stride() == 1 && !access.columns.is_dense() &&
         !access.columns.is_constant();
}

std::string write_dense_copy(KernelWriter& out, const std::string& name, const Access& from,
                             const Shape& sizes, DType dtype) {
  const std::string given = out.input("given_" + name, from);
  std::string room = out.scratch(name + "_data", dtype, element_count(sizes));
  out.line("{}(executor.pool, {}, {}, {}, {}, view({}, {}, {}, 1_c));",
           runs_down_rows(from) ? "copy_turned" : "copy_batches", out.size(sizes[0]),
           out.size(sizes[1]), out.size(sizes[2]), given, room, out.size(sizes[1] * sizes[2]),
           out.size(sizes[2]));
  return room;
}

}  // namespace ingot::cpu
