// Maps, gathers and lookups.
#include "backends/cuda/lowering.h"

namespace ingot::cuda {
namespace {

/// Spare blocks do nothing, and keep the grid as it is while a state grows.
Launch with_steady_grid(Launch launch, const KernelWriter& writer) {
  constexpr int least_blocks = 16;
  if (!writer.plan().states.empty() && !launch.blocks.is_static())
    launch.blocks = max(launch.blocks, min(launch.blocks, 1) * least_blocks);
  return launch;
}

/// The source is declared already.
Launch map_launch(const std::string& header, const MapTask& task, KernelWriter& writer) {
  writer.output("y", task.output);
  std::vector<Access> accesses = task.source.inputs;
  accesses.push_back(task.output);
  return with_steady_grid(
      sweep(header, choose_sweep(task.columns, accesses), task.rows, task.columns,
            fmt::format("map<config>({}, source, y)", writer.sizes({task.rows, task.columns}))),
      writer);
}

}  // namespace

LoweredTask lower(const MapTask& task, KernelWriter& writer, const DeviceProfile& /*profile*/) {
  writer.source(task.source);
  return one_launch(map_launch("map.cuh", task, writer));
}

LoweredTask lower(const GatherTask& task, KernelWriter& writer, const DeviceProfile& /*profile*/) {
  writer.input("x", task.data);
  writer.input("indices", task.indices);
  writer.output("y", task.output);
  const std::string call =
      fmt::format("gather<config>({}, x, indices, y, bad_index)",
                  writer.sizes({task.outer, task.count, task.inner, task.limit}));
  rt::SweepConfig config = choose_sweep(task.inner, {task.data, task.output});
  if (!task.indices.columns.is_constant()) config = {.width = 1, .unroll = 4, .row_group = 1};
  return one_launch(
      with_steady_grid(sweep("gather.cuh", config, task.outer * task.count, task.inner, call),
                       writer),
      true);
}

LoweredTask lower(const MultiGatherTask& task, KernelWriter& writer,
                  const DeviceProfile& /*profile*/) {
  std::vector<std::string> lookups;
  std::vector<Access> accesses{task.output};
  int64_t column = 0, widest = 0;
  for (const auto& [table, indices, limit, width] : task.lookups) {
    if (width == 0) continue;
    const auto pointer = [&](std::string_view role, const Access& access) {
      return writer.input_pointer(fmt::format("{}{}", role, lookups.size()), access.buffer,
                                  access.offset);
    };
    const std::string table_name = pointer("table", table);
    const std::string indices_name = pointer("indices", indices);
    lookups.push_back(fmt::format("\n      lookup({}, {}, {}, {}, {}, {})", table_name, limit,
                                  width, indices_name, writer.size(indices.columns.stride()),
                                  column));
    accesses.push_back(table);
    column += width;
    widest = std::max(widest, width);
  }
  writer.output("y", task.output);
  Launch launch = sweep("gather.cuh", choose_sweep(widest, accesses), task.rows, widest,
                        fmt::format("multi_gather<config>({}, y, bad_index,{})",
                                    writer.sizes({task.rows}), fmt::join(lookups, ",")));
  launch.slices = lookups.size();
  return one_launch(launch, true);
}

LoweredTask lower(const LookupTask& task, KernelWriter& writer, const DeviceProfile& /*profile*/) {
  std::vector<std::string> views;
  for (const Access& input : task.map.source.inputs) {
    const size_t i = views.size();
    const std::string name = fmt::format("x{}", i);
    std::string view = writer.input_view(name, input);
    if (i < task.tables.size()) {
      const std::string indices = writer.input(fmt::format("indices{}", i), task.tables[i].indices);
      view = fmt::format("table_rows({}, {}, {}, bad_index)", view, indices,
                         writer.size(task.tables[i].limit));
    }
    views.push_back(writer.declare(name, view));
  }
  writer.source(task.map.source.program, views);
  return one_launch(map_launch("gather.cuh", task.map, writer), true);
}

}  // namespace ingot::cuda
