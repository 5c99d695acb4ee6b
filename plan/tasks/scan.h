#pragma once

#include "ops/cumsum.h"
#include "ops/iota.h"
#include "plan/task_parts.h"

namespace ingot {

/// A running sum over k: sink(i, k, j) takes the sum of source(i, 0..k, j). A `reverse` one starts
/// at the far end, and an `exclusive` one leaves out k itself.
struct ScanTask {
  Dim outer, length, inner;
  bool exclusive, reverse;
  Source source;
  Sink sink;

  static std::optional<ScanTask> from(const PlacedNode& placed) {
    const auto sum_of = [&](const ScalarProgram& terms, const CumSum& op) {
      const AxisGroups groups = around_axis(op.axis, placed.result.rank());
      const Source source{
          terms, accesses(placed.operands.first(terms.input_count()), placed.result.shape, groups)};
      return ScanTask{placed.size(groups.batches),
                      placed.size(groups.rows),
                      placed.size(groups.columns),
                      op.exclusive,
                      op.reverse,
                      source,
                      placed.sink(groups)};
    };
    if (const auto* op = placed.node.as<CumSum>())
      return sum_of(ScalarProgram::identity(placed.operands[0].dtype), *op);
    if (!placed.node.as<Iota>()) return std::nullopt;
    ScalarBuilder ones;
    return sum_of(ones.finish(ones.constant(int64_t{1}, DType::i64)),
                  {.axis = 0, .exclusive = true});
  }

  std::vector<Access> inputs() const { return source.inputs; }
  Cost cost() const {
    return {outer * length * inner * (call_count(source.program) + 1 + call_count(sink.epilogue)),
            distinct_bytes(source.inputs) + distinct_bytes(sink)};
  }
};

}  // namespace ingot
