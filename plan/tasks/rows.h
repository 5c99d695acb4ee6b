#pragma once

#include "ops/norm.h"
#include "ops/softmax.h"
#include "plan/task_parts.h"

namespace ingot {

/// sink(0, row, column) takes input(0, row, column), normalised over the row.
struct RowTask {
  enum class Kind : uint8_t { softmax, log_softmax, layer_norm, rms_norm };

  Kind kind;
  double epsilon;  ///< Of a norm.
  Dim rows, length;
  Access input;
  Sink sink;

  /// What each element takes: two statistics and their use.
  static constexpr int flops_per_element = 5;

  static std::optional<RowTask> from(const PlacedNode& placed) {
    const auto over_rows = [&](Kind kind, double epsilon) {
      const AxisGroups groups = as_matrix(placed.result.rank());
      return RowTask{kind,
                     epsilon,
                     placed.size(groups.rows),
                     placed.size(groups.columns),
                     placed.operands[0].access(groups),
                     placed.sink(groups)};
    };
    if (const auto* op = placed.node.as<Softmax>())
      return over_rows(op->logarithmic ? Kind::log_softmax : Kind::softmax, 0);
    if (const auto* op = placed.node.as<Norm>())
      return over_rows(op->kind == Norm::Kind::layer ? Kind::layer_norm : Kind::rms_norm,
                       op->epsilon);
    return std::nullopt;
  }

  std::vector<Access> inputs() const { return {input}; }
  Cost cost() const {
    return {rows * length * (flops_per_element + call_count(sink.epilogue)),
            distinct_bytes(input) + distinct_bytes(sink)};
  }
};

}  // namespace ingot
