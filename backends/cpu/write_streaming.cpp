// Kernels that pass over their data once: maps and reductions.
#include "backends/cpu/write_copy.h"
#include "backends/cpu/write_kernels.h"

namespace ingot::cpu {
namespace {

/// Roughly, for deciding how many threads a map is worth.
int cycles_per_pack(const ScalarProgram& program) {
  int cycles = 1;
  for (const Instruction& instruction : program.instructions()) {
    const bool is_transcendental = instruction.kind == Instruction::Kind::call &&
                                   describe(instruction.fn).domain == Domain::floats;
    cycles += is_transcendental ? 10 : 1;
  }
  return cycles;
}

Written write_tiled_map(KernelWriter& out, const MapTask& task) {
  std::vector<std::string> views;
  std::string turned;
  for (int slots = 0; const Access& input : task.source.inputs) {
    const std::string name = fmt::format("x{}", views.size());
    if (runs_down_rows(input)) {
      out.declare(name, fmt::format("turned<{}>({})", slots++, out.input_view(name, input)));
      turned += ", " + name;
    } else {
      out.input(name, input);
    }
    views.push_back(name);
  }
  const std::string source = out.source(task.source.program, views),
                    output = out.output("y", task.output);
  out.line("map_tiles(executor.pool, {}, {}, {}, {}, {}, {}{});",
           cycles_per_pack(task.source.program), out.size(task.batches), out.size(task.rows),
           out.size(task.columns), source, output, turned);
  return {{"map_tiles.h"}, "in turned tiles"};
}

std::string space_arguments(KernelWriter& out, const ReductionSpace& space) {
  const std::string sizes =
      fmt::format("executor.pool, {}, {}", out.size(space.outer), out.size(space.length));
  return space.along_rows ? sizes : fmt::format("{}, {}", sizes, out.size(space.inner));
}

std::string direction(const ReductionSpace& space) { return space.along_rows ? "rows" : "columns"; }

}  // namespace

Written write_kernel(KernelWriter& out, const MapTask& task, const DeviceProfile& /*profile*/) {
  if (task.batches != 1 || std::ranges::any_of(task.source.inputs, runs_down_rows))
    return write_tiled_map(out, task);
  const std::string source = out.source(task.source), output = out.output("y", task.output);
  out.line("map(executor.pool, {}, {}, {}, {}, {});", cycles_per_pack(task.source.program),
           out.size(task.rows), out.size(task.columns), source, output);
  return {{"map.h"}, ""};
}

Written write_kernel(KernelWriter& out, const ReduceTask& task, const DeviceProfile& /*profile*/) {
  constexpr std::array reducers{"Sum", "Sum", "Prod", "Max", "Min"};
  const std::string source = out.source(task.source);
  std::string sink = out.sink(task.sink);
  if (task.kind == Reduce::Kind::mean)
    sink = fmt::format("averaged({}, {})", out.size(task.space.length), sink);
  const std::string kernel = "reduce_" + direction(task.space);
  out.line("{}<{}>({}, {}, {});", kernel, reducers.at(static_cast<size_t>(task.kind)),
           space_arguments(out, task.space), source, sink);
  return {{kernel + ".h"}, "along " + direction(task.space)};
}

Written write_kernel(KernelWriter& out, const ArgReduceTask& task,
                     const DeviceProfile& /*profile*/) {
  const std::string input = out.input("x", task.input), output = out.output("y", task.output);
  out.line("arg_reduce_{}<{}, Ties::{}>({}, {}, {});", direction(task.space),
           task.kind == ArgReduce::Kind::max ? "Max" : "Min", task.last_wins ? "last" : "first",
           space_arguments(out, task.space), input, output);
  return {{"arg_reduce.h"}, "along " + direction(task.space)};
}

}  // namespace ingot::cpu
