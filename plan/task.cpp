#include "plan/task.h"

namespace ingot {

Task make_task(const PlacedNode& placed) {
#define INGOT_TRY_KIND(Kind) \
  if (auto task = Kind::from(placed)) return *std::move(task);
  INGOT_FOR_EACH_TASK(INGOT_TRY_KIND)
#undef INGOT_TRY_KIND
  bug(fmt::format("no task for the op {}", placed.node.op().name()));
}

Cost task_cost(const Task& task) {
  return std::visit([](const auto& any) { return any.cost(); }, task);
}

const ReductionSpace* reduction_space(const Task& task) {
  if (const auto* reduce = std::get_if<ReduceTask>(&task)) return &reduce->space;
  const auto* arg = std::get_if<ArgReduceTask>(&task);
  return arg ? &arg->space : nullptr;
}

std::vector<Access> inputs_of(const Task& task) {
  return std::visit(
      [](const auto& any) {
        std::vector<Access> all = any.inputs();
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
