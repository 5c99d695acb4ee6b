#pragma once

#include "graph/regions.h"
#include "plan/abilities.h"

namespace ingot {

/// Adds steps and buffers to a plan, in the order of a run.
class StepList {
 public:
  StepList(const Graph& graph, const TaskForms& forms, Plan& plan);

  /// The steps from now on run there.
  void enter(const Region& region) { guard_ = region.guard(); }

  Strided new_buffer(const Type& type);
  Buffer& buffer(BufferId id) { return plan_.buffers[id]; }
  void add(Task task, std::vector<std::string> operations, std::string dims, Value node,
           Places operands, const Strided& result);
  void add(Control control) { plan_.last_controls.push_back(std::move(control)); }
  /// The elements are those of `node`.
  void copy(Value node, const Strided& from, Strided to);
  Strided made_dense(Value node, const Strided& place);

 private:
  std::vector<std::string> origins_of_step(Value node);

  Plan& plan_;
  TaskForms forms_;
  std::set<int> roundable_, claimed_;
  Dim guard_ = 1;
};

}  // namespace ingot
