// Reductions.
#include "backends/cuda/lowering.h"
#include "backends/source/cpp_text.h"

namespace ingot::cuda {
namespace {

/// A reduction's first stage, whose `call` lacks the last argument, and its second.
template <class Config>
std::vector<Launch> stages(const ReductionSpace& space, const Config& config, const Dim& slices,
                           const std::string& call, KernelWriter& writer) {
  constexpr int words_in_state = 2;
  const Dim count = space.outer * space.inner, is_sliced = min(slices - 1, 1);
  std::string results =
      fmt::format("results_of<Fold>({}, sink",
                  writer.sizes({space.length, space.along_rows ? space.outer : space.inner}));
  if (slices != 1) {
    const Dim words = is_sliced * count * slices * words_in_state;
    results += ", " + writer.scratch("partials", DType::i64, words);
  }
  std::vector<Launch> launches{{"reduce.cuh", to_text(config),
                                fmt::format("{}, {}))", call, results), Config::threads,
                                block_count(space, config), slices}};
  if (slices == 1) return launches;
  const rt::RowFoldConfig second = choose_second_stage(slices.range().max);
  launches.push_back(
      {"reduce.cuh", to_text(second),
       fmt::format("fold_slices<config>({}, {}))", writer.sizes({count, slices}), results),
       rt::RowFoldConfig::threads, is_sliced * block_count(space, second)});
  return launches;
}

LoweredTask reduction(const FoldProblem& problem, KernelWriter& writer,
                      const DeviceProfile& profile) {
  const ReductionSpace& space = problem.space;
  const Source& source = problem.source;
  declare_fold(problem, writer);
  const std::string outer = writer.sizes({space.outer});
  const auto rows = [&](const RowFold& choice) {
    const std::string call =
        choice.is_staged ? fmt::format("fold_short_rows<config, {}>({}, x0", space.length, outer)
                         : fmt::format("fold_rows<config>({}, source", outer);
    return stages(space, choice.config, choice.slices, call, writer);
  };
  const auto columns = [&](const ColumnFold& choice) {
    return stages(space, choice.config, choice.slices,
                  fmt::format("fold_columns<config>({}, source", outer), writer);
  };
  const auto lowered = [&](const auto& ranking, const auto& launches_of) {
    return LoweredTask{alternatives(
        tuned(writer.choices(), rival_folds(ranking), ranking, candidate_name), launches_of)};
  };
  return space.along_rows ? lowered(rank_row_folds(space, source, profile), rows)
                          : lowered(rank_column_folds(space, source, profile), columns);
}

}  // namespace

FoldProblem as_fold(const ReduceTask& task) {
  std::string fold = to_string(task.kind);
  fold.front() = static_cast<char>(std::toupper(fold.front()));
  return {fmt::format("{}<{}>", fold, cpp_type(computed_type(task.source.program.result_type()))),
          task.space, task.source, task.sink};
}

FoldProblem as_fold(const ArgReduceTask& task) {
  const DType position = provably_le(task.space.length, INT32_MAX) ? DType::i32 : DType::i64;
  return {
      fmt::format("{}<{}, {}, {}>", task.kind == ArgReduce::Kind::max ? "ArgMax" : "ArgMin",
                  cpp_type(computed_type(task.input.dtype)), cpp_type(position), task.last_wins),
      task.space,
      {ScalarProgram::identity(task.input.dtype), {task.input}},
      {ScalarProgram::identity(DType::i64), {}, task.output}};
}

void declare_fold(const FoldProblem& problem, KernelWriter& writer) {
  writer.source(problem.source);
  writer.sink(problem.sink);
  writer.line("using Fold = {};", problem.fold);
}

LoweredTask lower(const ReduceTask& task, KernelWriter& writer, const DeviceProfile& profile) {
  return reduction(as_fold(task), writer, profile);
}

LoweredTask lower(const ArgReduceTask& task, KernelWriter& writer, const DeviceProfile& profile) {
  return reduction(as_fold(task), writer, profile);
}

}  // namespace ingot::cuda
