// The work of a step, as an index space.
#pragma once

#include <variant>

#include "plan/tasks/attention.h"
#include "plan/tasks/gather.h"
#include "plan/tasks/group_norm.h"
#include "plan/tasks/map.h"
#include "plan/tasks/product.h"
#include "plan/tasks/quantized.h"
#include "plan/tasks/ranking.h"
#include "plan/tasks/reduce.h"
#include "plan/tasks/rows.h"
#include "plan/tasks/scan.h"
#include "plan/tasks/scatter.h"
#include "plan/tasks/windows.h"

namespace ingot {

/// Every kind of task. The backends declare their kernels from this list. Each kind has `from`,
/// which gives nothing for a node that is not its own; `inputs`, apart from its sink's; and `cost`.
// clang-format off
#define INGOT_FOR_EACH_TASK(APPLY)                                                          \
  APPLY(MapTask) APPLY(ReduceTask) APPLY(ArgReduceTask) APPLY(ProductTask) APPLY(GatherTask) \
  APPLY(MultiGatherTask) APPLY(LookupTask) APPLY(RowTask) APPLY(GroupNormTask)               \
  APPLY(AttentionTask) APPLY(ScanTask) APPLY(ConvTask) APPLY(PoolTask) APPLY(ScatterTask)    \
  APPLY(TopKTask) APPLY(SuppressionTask) APPLY(IntegerProductTask) APPLY(CodedProductTask)
// clang-format on

template <class Skipped, class... Kinds>
using VariantOfRest = std::variant<Kinds...>;
#define INGOT_AFTER_COMMA(Kind) , Kind
using Task = VariantOfRest<void INGOT_FOR_EACH_TASK(INGOT_AFTER_COMMA)>;
#undef INGOT_AFTER_COMMA

/// For any op but the leaves, the views and concat.
Task make_task(const PlacedNode& placed);

/// Null unless the task is a reduction of either kind.
const ReductionSpace* reduction_space(const Task& task);

Cost task_cost(const Task& task);
std::vector<Access> inputs_of(const Task& task);
const Access& output_of(const Task& task);

}  // namespace ingot
