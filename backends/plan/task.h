// The work of a step, as an index space. Each backend has kernels for each kind.
#pragma once

#include <variant>

#include "backends/plan/access.h"
#include "backends/plan/window_tasks.h"
#include "ops/arg_reduce.h"
#include "ops/reduce.h"
#include "ops/score_parts.h"

namespace ingot {

/// output(batch, row, column) = source(batch, row, column). Copies are maps too.
struct MapTask {
  Dim rows, columns;
  Source source;
  Access output;
  Dim batches = 1;  ///< Always 1, unless the backend tiles maps; see abilities.h.
};

/// The index space of a reduction, turned so that columns run along memory where they can.
struct ReductionSpace {
  /// If set, result(0, 0, i) folds source(0, i, k) over k, and `inner` is 1.
  /// If not, result(i, 0, j) folds source(i, k, j) over k.
  bool along_rows;
  Dim outer, length, inner;  ///< The sizes of i, k and j.
};

/// Also dot and gemv, whose source is a product.
struct ReduceTask {
  Reduce::Kind kind;
  ReductionSpace space;
  Source source;
  Sink sink;
};

struct ArgReduceTask {
  ArgReduce::Kind kind;
  bool last_wins;
  ReductionSpace space;
  Access input, output;
};

/// sink(i, m, n) takes the sum over k of a(i, m, k) * b(i, k, n). The maps of k and of b's n are
/// linear. If one B serves all of A, then `batch` is 1 and M covers A's leading axes.
struct ProductTask {
  bool is_small_nk;
  Dim batch, m, n, k;
  Access a, b;
  Sink sink;
  bool is_roundable = true;  ///< To TF32.
};

/// output(i, j, column) = data(i, indices(i, j, column), column), where data has `limit` rows.
struct GatherTask {
  Dim outer, count, inner, limit;
  Access data, indices, output;
};

/// Row `r` of the output joins row `indices(0, 0, r)` of each table. All maps are linear, and
/// the tables and the output's columns are dense.
struct MultiGatherTask {
  struct Lookup {
    Access table, indices;
    int64_t limit, width;
  };
  Dim rows;
  std::vector<Lookup> lookups;
  Access output;
};

/// A map whose first inputs are tables: in row `r` it reads row `indices(0, r, 0)` of each. The
/// tables' maps are linear.
struct LookupTask {
  struct Rows {
    Access indices;
    Dim limit;  ///< The table's length.
  };
  MapTask map;
  std::vector<Rows> tables;
};

/// sink(0, row, column) takes input(0, row, column), normalised over the row.
struct RowTask {
  enum class Kind : uint8_t { softmax, log_softmax, layer_norm, rms_norm };

  Kind kind;
  double epsilon;  ///< Of a norm.
  Dim rows, length;
  Access input;
  Sink sink;
};

/// sink(i, pixel, c) takes input(i, pixel, c), normalised over the image's pixels and the channels
/// of c's group. The maps of c are linear.
struct GroupNormTask {
  Dim batch, pixels;
  int64_t channels, groups;
  double epsilon;
  Access input;
  Sink sink;

  /// The same work, with a row for each group of each image.
  RowTask as_rows() const;
};

/// sink(i, m, e) takes the sum over n of weight(i, m, n) * v(i, n, e). The weights are the softmax
/// over n of `scores`, whose inputs are the sum over d of q(i, m, d) * k(i, n, d), and then
/// score_operands(i, m, n). Only the maps of i may be split.
struct AttentionTask {
  Dim batch, m, n;
  int64_t key_depth, value_depth;  ///< The sizes of d and e.
  Access q, k, v;
  ScalarProgram scores;
  std::vector<Access> score_operands;
  bool zeroes_nan;  ///< See `Attention`.
  Sink sink;
  ScoreParts parts;
};

/// A running sum over k: sink(i, k, j) takes the sum of source(i, 0..k, j). A `reverse` one starts
/// at the far end, and an `exclusive` one leaves out k itself.
struct ScanTask {
  Dim outer, length, inner;
  bool exclusive, reverse;
  Source source;
  Sink sink;
};

using Task =
    std::variant<MapTask, ReduceTask, ArgReduceTask, ProductTask, GatherTask, MultiGatherTask,
                 LookupTask, RowTask, GroupNormTask, AttentionTask, ScanTask, ConvTask, PoolTask>;

/// Null unless the task is a reduction of either kind.
const ReductionSpace* reduction_space(const Task& task);
std::vector<Access> inputs_of(const Task& task);
const Access& output_of(const Task& task);

}  // namespace ingot
