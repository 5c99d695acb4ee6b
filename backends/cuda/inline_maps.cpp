#include "backends/cuda/inline_maps.h"

#include "backends/cuda/step_search.h"

namespace ingot::cuda {
namespace {

/// A program, of which the last inputs are these tensors.
struct Loads {
  ScalarProgram& program;
  std::vector<Access>& tensors;
};

std::optional<Loads> loads_of(Task& task) {
  if (auto* map = std::get_if<MapTask>(&task))
    return Loads{map->source.program, map->source.inputs};
  if (auto* fold = std::get_if<ReduceTask>(&task))
    return Loads{fold->source.program, fold->source.inputs};
  if (auto* rows = std::get_if<RowTask>(&task))
    return Loads{rows->sink.epilogue, rows->sink.operands};
  return std::nullopt;
}

/// Whether each element of the result lies where its one operand does in another buffer.
bool keeps_places(const MapTask& map) {
  const std::vector<Access>& inputs = map.source.inputs;
  return map.rows == 1 && !inputs.empty() &&
         std::ranges::count(inputs, inputs.front()) == std::ssize(inputs) &&
         map.output.offset == 0 && map.output.columns.is_dense() &&
         inputs.front().columns.is_dense();
}

/// As one factor of a dot product, a map might be computed again for each result.
bool is_plain_reduction(const Task& task) {
  const auto* fold = std::get_if<ReduceTask>(&task);
  return fold && fold->source.inputs.size() == 1;
}

bool only_converts(const ScalarProgram& program) {
  return std::ranges::count(program.instructions(), Instruction::Kind::call, &Instruction::kind) ==
         0;
}

bool reads_only_by_loads(Step* step, BufferId buffer) {
  const std::optional<Loads> loads = loads_of(step->task);
  return loads && step->earlier_tasks.empty() &&
         std::ranges::count(loads->tensors, buffer, &Access::buffer) ==
             std::ranges::count(inputs_of(step->task), buffer, &Access::buffer);
}

void compute_in_place_of_loads(const MapTask& map, Loads loads) {
  const Access& source = map.source.inputs.front();
  ScalarBuilder builder;
  std::vector<Register> inputs;
  if (loads.program.input_count() > std::ssize(loads.tensors))
    inputs.push_back(builder.input(loads.program.input_types().front()));
  for (Access& tensor : loads.tensors) {
    if (tensor.buffer != map.output.buffer) {
      inputs.push_back(builder.input(loads.program.input_types()[inputs.size()]));
      continue;
    }
    tensor = {source.buffer,  source.dtype, source.offset + tensor.offset,
              tensor.batches, tensor.rows,  tensor.columns};
    const std::vector loaded(map.source.inputs.size(), builder.input(source.dtype));
    inputs.push_back(builder.inline_program(map.source.program, loaded));
  }
  loads.program = builder.finish(builder.inline_program(loads.program, inputs));
}

bool inline_map(const Step& step, Plan& plan) {
  constexpr size_t most_readers = 3;
  const auto* map = std::get_if<MapTask>(&step.task);
  if (!map || !step.earlier_tasks.empty() || !keeps_places(*map) || map->output.dtype == DType::f8)
    return false;
  const BufferId result = map->output.buffer;
  const std::vector<Step*> readers = readers_of(result, plan);
  if (plan.buffers[result].kind != Buffer::Kind::workspace ||
      writers_of(result, plan).size() != 1 || readers.empty() ||
      !std::ranges::all_of(readers,
                           [&](Step* reader) { return reads_only_by_loads(reader, result); }))
    return false;
  const bool is_only_reduced = readers.size() == 1 && is_plain_reduction(readers.front()->task);
  if (!is_only_reduced && !(only_converts(map->source.program) && readers.size() <= most_readers))
    return false;
  for (Step* reader : readers) compute_in_place_of_loads(*map, loads_of(reader->task).value());
  credit(readers, step);
  return true;
}

}  // namespace

void inline_maps(Plan& plan) {
  remove_steps(plan, [&](const Step& step) { return inline_map(step, plan); });
}

}  // namespace ingot::cuda
