#include "plan/step_list.h"

#include "ops/concat.h"
#include "ops/views.h"
#include "passes/roundable_products.h"

namespace ingot {

StepList::StepList(const Graph& graph, const TaskForms& forms, Plan& plan)
    : plan_(plan), forms_(forms), roundable_(roundable_products(graph)) {}

Strided StepList::new_buffer(const Type& type) {
  return Strided::dense(plan_.add_workspace(type.dtype, element_count(type.shape)), type);
}

Strided StepList::made_dense(Value node, const Strided& place) {
  if (place.is_dense()) return place;
  Strided dense = new_buffer({place.dtype, place.shape});
  copy(node, place, dense);
  return dense;
}

void StepList::copy(Value node, const Strided& from, Strided to) {
  to.shape = from.shape;  // Equal by a check at entry, if not by formula.
  if (element_count(from.shape) != 0)
    add(MapTask::of(ScalarProgram::identity(from.dtype), {&from, 1}, to, forms_), {"copy"}, "",
        node, {&from, 1}, to);
}

void StepList::add(Task task, std::vector<std::string> operations, std::string dims, Value node,
                   Places operands, const Strided& result) {
  const auto [flops, bytes] = task_cost(task);
  const auto note_rounding = [&](auto& any) {
    if constexpr (requires { any.is_roundable; }) any.is_roundable = roundable_.contains(node.id());
  };
  std::visit(note_rounding, task);
  if (dims.empty()) dims = to_string(node.type());
  plan_.steps.push_back({std::move(task), std::move(operations), std::move(dims),
                         origins_of_step(node), flops, bytes, node.op().needs_search(), node.id(),
                         result});
  plan_.steps.back().controls = std::exchange(plan_.last_controls, {});
  Step& step = plan_.steps.back();
  step.guard = guard_;
  for (const Strided& operand : std::holds_alternative<MapTask>(step.task) ? operands : Places{})
    step.map_inputs.push_back(operand.broadcast_to(result.shape));
}

/// The node's origins, then those of the views and concats that it reads through and that no
/// step has claimed.
std::vector<std::string> StepList::origins_of_step(Value node) {
  std::vector<std::string> origins = node.origins();
  for (std::vector<Value> pending = node.operands(); !pending.empty();) {
    const Value operand = pending.back();
    pending.pop_back();
    if ((!is_view(operand) && !operand.as<Concat>()) || !claimed_.insert(operand.id()).second)
      continue;
    for (const std::string& origin : operand.origins()) {
      if (std::ranges::count(origins, origin) == 0) origins.push_back(origin);
    }
    std::ranges::copy(operand.operands(), std::back_inserter(pending));
  }
  return origins;
}

}  // namespace ingot
