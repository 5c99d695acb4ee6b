// Kernels in which each element stands alone: maps, gathers and iota.
#include "backends/triton/blocks.h"
#include "backends/triton/write_kernels.h"

namespace ingot::triton {
namespace {

struct MapKernel {
  Kernel& out;
  Place place;
};

MapKernel begin_map(StepKernels& step, const Dim& rows, const Dim& columns,
                    std::vector<Access> tensors, const Access& output) {
  constexpr int64_t wanted_columns = 256;
  tensors.push_back(output);
  const Block block = streaming_block(rows, columns, tensors, step.profile, wanted_columns);
  step.config = fmt::format("block {}x{}", block.rows, block.columns);
  const Dim across = ceil_div(columns, block.columns);
  Kernel& out = step.on_vector_cores(ceil_div(rows, block.rows) * across);
  return {out,
          {{},
           out.task_index("row", across, block.rows, 0, rows),
           out.task_index("column", 1, block.columns, 1, columns)}};
}

}  // namespace

void write_kernels(StepKernels& step, const MapTask& task) {
  write_kernels(step, LookupTask{task, {}});
}

void write_kernels(StepKernels& step, const LookupTask& task) {
  const auto& [rows, columns, source, output, batches] = task.map;
  const auto [out, place] = begin_map(step, rows, columns, source.inputs, output);
  std::vector<std::string> looked_up;
  for (const auto& [indices, limit] : task.tables) {
    const size_t i = looked_up.size();
    const Index row =
        out.look_up(fmt::format("position{}", i), indices, {{}, place.row, {}}, limit);
    looked_up.push_back(out.load(fmt::format("x{}", i), source.inputs[i], {{}, row, place.column}));
  }
  const auto others = std::span(source.inputs).subspan(looked_up.size());
  out.store("y", output, place, out.evaluate(source.program, looked_up, "x", others, place));
}

void write_kernels(StepKernels& step, const GatherTask& task) {
  const auto [out, flat] =
      begin_map(step, task.outer * task.count, task.inner, {task.data}, task.output);
  Place place = flat;
  if (task.outer != 1) {
    out.line("outer, row = row // {0}, remainder(row, {0})", out.size(max(task.count, 1)));
    place.batch = {"outer", flat.row.mask};
  }
  const Place indexed{task.indices.batches.is_constant() ? Index{} : place.batch, place.row,
                      task.indices.columns.is_constant() ? Index{} : place.column};
  const Index row = out.look_up("position", task.indices, indexed, task.limit);
  out.store("y", task.output, place, out.load("x", task.data, {place.batch, row, place.column}));
}

/// One launch for each table. Tables of one shape share their kernel.
void write_kernels(StepKernels& step, const MultiGatherTask& task) {
  Access output = task.output;
  for (auto [table, indices, limit, width] : task.lookups) {
    std::swap(indices.rows, indices.columns);
    write_kernels(step, GatherTask{1, task.rows, width, limit, table, indices, output});
    output.offset += width;
  }
}

void write_kernels(StepKernels& step, const ScanTask& task) {
  const auto [out, place] = begin_map(step, 1, task.length, task.sink.operands, task.sink.output);
  out.line("acc = column.to(tl.int64)");
  out.sink(task.sink, "acc", {{}, place.column, {}});
}

}  // namespace ingot::triton
