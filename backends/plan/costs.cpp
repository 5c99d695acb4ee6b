#include "backends/plan/costs.h"

namespace ingot {
namespace {

Cost cost_of(const MapTask& t) {
  return {t.batches * t.rows * t.columns * call_count(t.source.program),
          distinct_bytes(t.source.inputs) + distinct_bytes(t.output)};
}

Cost cost_of(const ReduceTask& t) {
  const Dim per_result =
      t.space.length * (call_count(t.source.program) + 1) + call_count(t.sink.epilogue);
  return {t.space.outer * t.space.inner * per_result,
          distinct_bytes(t.source.inputs) + distinct_bytes(t.sink)};
}

Cost cost_of(const ArgReduceTask& t) {
  return {t.space.outer * t.space.length * t.space.inner,
          distinct_bytes(t.input) + distinct_bytes(t.output)};
}

Cost cost_of(const ProductTask& t) {
  return {t.batch * t.m * t.n * (2 * t.k + call_count(t.sink.epilogue)),
          distinct_bytes(t.a) + distinct_bytes(t.b) + distinct_bytes(t.sink)};
}

Cost cost_of(const GatherTask& t) {
  return {0, distinct_bytes(t.indices) + 2 * distinct_bytes(t.output)};
}

Cost cost_of(const MultiGatherTask& t) {
  return {0, distinct_bytes(t.lookups.front().indices) * t.lookups.size() +
                 2 * distinct_bytes(t.output)};
}

Cost cost_of(const LookupTask& t) {
  MapTask map = t.map;
  Dim index_bytes;
  for (size_t i = 0; i < t.tables.size(); ++i) {
    map.source.inputs[i].rows = t.tables[i].indices.rows;  // One row for each distinct index.
    index_bytes += distinct_bytes(t.tables[i].indices);
  }
  const Cost cost = cost_of(map);
  return {cost.flops, cost.bytes + index_bytes};
}

/// What each element of a softmax or a norm takes: two statistics and their use.
constexpr int row_flops = 5;

Cost cost_of(const RowTask& t) {
  return {t.rows * t.length * (row_flops + call_count(t.sink.epilogue)),
          distinct_bytes(t.input) + distinct_bytes(t.sink)};
}

Cost cost_of(const GroupNormTask& t) { return cost_of(t.as_rows()); }

Cost cost_of(const AttentionTask& t) {
  const Dim per_score = 2 * (t.key_depth + t.value_depth) + call_count(t.scores) + row_flops;
  return {
      t.batch * t.m * (t.n * per_score + t.value_depth * call_count(t.sink.epilogue)),
      distinct_bytes({t.q, t.k, t.v}) + distinct_bytes(t.score_operands) + distinct_bytes(t.sink)};
}

Cost cost_of(const ScanTask& t) {
  return {t.outer * t.length * t.inner *
              (call_count(t.source.program) + 1 + call_count(t.sink.epilogue)),
          distinct_bytes(t.source.inputs) + distinct_bytes(t.sink)};
}

}  // namespace

Cost task_cost(const Task& task) {
  return std::visit([](const auto& any) { return cost_of(any); }, task);
}

Dim distinct_bytes(const Access& access) {
  Dim bytes = size_of(access.dtype);
  for (const IndexMap* map : {&access.batches, &access.rows, &access.columns}) {
    for (const IndexMap::Axis& axis : map->axes) bytes *= axis.stride == 0 ? 1 : axis.size;
  }
  return bytes;
}

Dim distinct_bytes(const std::vector<Access>& accesses) {
  Dim bytes;
  for (const Access& access : accesses) bytes += distinct_bytes(access);
  return bytes;
}

Dim distinct_bytes(const Sink& sink) {
  return distinct_bytes(sink.operands) + distinct_bytes(sink.output);
}

Dim call_count(const ScalarProgram& program) {
  return std::ranges::count(program.instructions(), Instruction::Kind::call, &Instruction::kind);
}

}  // namespace ingot
