#include "backends/plan/task.h"

namespace ingot {
namespace {

using Accesses = std::vector<Access>;

// What each task reads, apart from the operands of its sink.
Accesses own_inputs(const MapTask& t) { return t.source.inputs; }
Accesses own_inputs(const ReduceTask& t) { return t.source.inputs; }
Accesses own_inputs(const ScanTask& t) { return t.source.inputs; }
Accesses own_inputs(const ArgReduceTask& t) { return {t.input}; }
Accesses own_inputs(const RowTask& t) { return {t.input}; }
Accesses own_inputs(const GroupNormTask& t) { return {t.input}; }
Accesses own_inputs(const ProductTask& t) { return {t.a, t.b}; }
Accesses own_inputs(const GatherTask& t) { return {t.data, t.indices}; }
Accesses own_inputs(const ConvTask& t) { return {t.window.input, t.weights}; }
Accesses own_inputs(const PoolTask& t) { return {t.window.input}; }

Accesses own_inputs(const MultiGatherTask& t) {
  Accesses all;
  for (const MultiGatherTask::Lookup& one : t.lookups)
    all.insert(all.end(), {one.table, one.indices});
  return all;
}

Accesses own_inputs(const LookupTask& t) {
  Accesses all = t.map.source.inputs;
  for (const LookupTask::Rows& table : t.tables) all.push_back(table.indices);
  return all;
}

Accesses own_inputs(const AttentionTask& t) {
  Accesses all = t.score_operands;
  all.insert(all.end(), {t.q, t.k, t.v});
  return all;
}

}  // namespace

const ReductionSpace* reduction_space(const Task& task) {
  if (const auto* reduce = std::get_if<ReduceTask>(&task)) return &reduce->space;
  const auto* arg = std::get_if<ArgReduceTask>(&task);
  return arg ? &arg->space : nullptr;
}

std::vector<Access> inputs_of(const Task& task) {
  return std::visit(
      [](const auto& any) {
        Accesses all = own_inputs(any);
        if constexpr (requires { any.sink; })
          std::ranges::copy(any.sink.operands, std::back_inserter(all));
        return all;
      },
      task);
}

const Access& output_of(const Task& task) {
  return std::visit(
      [](const auto& any) -> const Access& {
        if constexpr (requires { any.sink; })
          return any.sink.output;
        else if constexpr (requires { any.map; })
          return any.map.output;
        else
          return any.output;
      },
      task);
}

}  // namespace ingot
