#include "plan/twin_loops.h"

namespace ingot {
namespace {

using Steps = std::span<const Step>;

struct PlacedControl {
  const Control* control;
  int step;
};

/// A loop that only counts, with no control inside it.
bool is_plain_loop(const PlacedControl& start, const PlacedControl& end) {
  return start.control->kind == Control::Kind::start_loop &&
         end.control->kind == Control::Kind::end_loop && end.control->changes.size() == 1;
}

/// Whether they always run, in memory that is laid out before the run.
bool need_no_cells(Steps steps, const Plan& plan) {
  return std::ranges::all_of(steps, [&](const Step& step) {
    return step.guard == 1 && std::ranges::none_of(step.call.pointers, [&](const auto& pointer) {
             const Buffer& buffer = plan.buffers[pointer.buffer];
             return pointer.is_written && (buffer.grows || plan.is_late(buffer.count));
           });
  });
}

bool are_independent(Steps first, Steps second) {
  std::map<BufferId, bool> is_written;
  for (const Step& step : first) {
    for (const KernelCall::Pointer& pointer : step.call.pointers)
      is_written[pointer.buffer] |= pointer.is_written;
  }
  return std::ranges::all_of(second, [&](const Step& step) {
    return std::ranges::none_of(step.call.pointers, [&](const KernelCall::Pointer& pointer) {
      const auto shared = is_written.find(pointer.buffer);
      return shared != is_written.end() && (shared->second || pointer.is_written);
    });
  });
}

Dim total(Steps steps, Dim Step::* cost) {
  Dim sum;
  for (const Step& step : steps) sum += step.*cost;
  return sum;
}

std::optional<TwinLoops> as_twins(std::span<const PlacedControl, 4> at, const Plan& plan) {
  constexpr int64_t flops_or_bytes_in_a_cycle = 32;
  if (!is_plain_loop(at[0], at[1]) || !is_plain_loop(at[2], at[3])) return std::nullopt;
  const auto between = [&](int from, int to) {
    return Steps(plan.steps).subspan(at[from].step, at[to].step - at[from].step);
  };
  const auto is_map = [](const Step& step) { return std::holds_alternative<MapTask>(step.task); };
  const Dim flops = total(between(0, 1), &Step::flops);
  if (between(0, 1).empty() || at[0].control->guard != at[2].control->guard ||
      flops != total(between(2, 3), &Step::flops) || !std::ranges::all_of(between(1, 2), is_map) ||
      !need_no_cells(between(0, 3), plan) || !are_independent(between(0, 1), between(1, 3)))
    return std::nullopt;
  const Dim work = max(flops, total(between(0, 1), &Step::bytes));
  return TwinLoops{at[0].control, at[1].control,  at[3].control,
                   at[0].step,    at[3].step - 1, floor_div(work, flops_or_bytes_in_a_cycle)};
}

}  // namespace

std::vector<TwinLoops> find_twin_loops(const Plan& plan) {
  std::vector<PlacedControl> controls;
  for (int step = 0; step <= std::ssize(plan.steps); ++step) {
    for (const Control& control : plan.controls_before(step)) controls.push_back({&control, step});
  }
  std::vector<TwinLoops> found;
  for (size_t i = 0; i + 4 <= controls.size(); ++i) {
    if (const auto twins = as_twins(std::span(controls).subspan(i).first<4>(), plan)) {
      found.push_back(*twins);
      i += 3;
    }
  }
  return found;
}

}  // namespace ingot
