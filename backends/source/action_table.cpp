#include "backends/source/action_table.h"

#include "backends/source/cpp_text.h"
#include "backends/source/kernel_function.h"
#include "graph/control.h"
#include "plan/twin_loops.h"

namespace ingot {
namespace {

Dim bytes_written(const Step& step, BufferId buffer) {
  const auto earlier = std::ranges::find(step.earlier_tasks, buffer,
                                         [](const Task& task) { return output_of(task).buffer; });
  return distinct_bytes(output_of(earlier == step.earlier_tasks.end() ? step.task : *earlier));
}

}  // namespace

ActionTable::ActionTable(const Plan& plan, const MemoryPlan& memory,
                         const std::vector<ShapeCheck>& checks, SizeTable& sizes)
    : plan_(plan), memory_(memory), sizes_(sizes) {
  if (!plan.has_flow()) return;
  for (size_t i = 0; i < checks.size(); ++i) {
    if (const auto symbol = last_late_dim(checks[i], plan.late_dims))
      checks_.emplace(sizes.number_of(*symbol), i);
  }
  const std::vector<TwinLoops> all_twins = find_twin_loops(plan);
  auto twins = all_twins.begin();
  size_t fork = 0;
  for (int step = 0; step <= std::ssize(plan.steps); ++step) {
    for (const Control& control : plan.controls_before(step)) {
      const bool has_twins = twins != all_twins.end();
      if (has_twins && &control == twins->first_start) {
        fork = rows_.size();
        rows_.push_back({"fork", sizes.number_of(twins->cycles)});
      }
      add(control);
      if (has_twins && &control == twins->first_end) rows_[fork].first = std::ssize(rows_);
      if (has_twins && &control == twins->second_end)
        rows_[fork].second = std::ssize(rows_), ++twins;
    }
    if (step < std::ssize(plan.steps)) add(step);
  }
}

void ActionTable::add(const Control& control) {
  Row& row = rows_.emplace_back(Row{"turn", sizes_.number_of(control.guard), 0, 0, control.origin});
  for (const auto& [symbol, value] : control.changes)
    row.update.emplace_back(sizes_.number_of(symbol), sizes_.number_of(value));
  for (const auto& [symbol, value] : control.at_exit)
    row.at_exit.emplace_back(sizes_.number_of(symbol), sizes_.number_of(value));
  switch (control.kind) {
    case Control::Kind::read: {
      const Strided& source = control.source.value();
      const auto [function, number] = find_place(source.buffer, plan_, memory_);
      row.kind = "read";
      row.first = size_of(source.dtype);
      row.source = fmt::format(
          ", [](const Frame& frame) -> const void* {{ return frame.{}<{}>({}, frame.sizes[{}]); }}",
          function, cpp_type(source.dtype), number, sizes_.number_of(source.offset));
      break;
    }
    case Control::Kind::draw: row.kind = "draw"; break;
    case Control::Kind::start_loop: open_loops_.push_back(rows_.size() - 1); break;
    case Control::Kind::end_loop: {
      Row& start = rows_[open_loops_.back()];
      start.first = row.first = static_cast<int64_t>(open_loops_.back()) + 1;
      start.second = row.second = std::ssize(rows_);
      open_loops_.pop_back();
    }
  }
}

void ActionTable::add(int step) {
  const Step& info = plan_.steps[step];
  const int guard = sizes_.number_of(info.guard);
  for (const KernelCall::Pointer& pointer : info.call.pointers) {
    const Buffer& buffer = plan_.buffers[pointer.buffer];
    if (!pointer.is_written) continue;
    const bool is_output = buffer.kind == Buffer::Kind::output;
    const int64_t number = find_place(pointer.buffer, plan_, memory_).second;
    if (is_output ? !plan_.is_late(buffer.count) : !memory_.slots[number].cell) continue;
    // A carried value has one formula before the loop and another in it; a stack's covers all
    // turns.
    const Dim bytes = buffer.is_carried ? bytes_written(info, pointer.buffer) : buffer.bytes();
    rows_.push_back({is_output      ? "reserve_output"
                     : buffer.grows ? "grow"
                                    : "reserve",
                     guard, number, sizes_.number_of(bytes), origin_in_errors(info)});
  }
  if (rows_.empty() || rows_.back().kind != "run" || rows_.back().guard != guard)
    rows_.push_back({"run", guard, step});
  rows_.back().second = step + 1;
}

std::string ActionTable::update_text(const Assignments& assignments) const {
  std::vector<std::string> pairs;
  std::vector<int> symbols;
  std::vector<size_t> checks;
  for (const auto& [symbol, value] : assignments) {
    pairs.push_back(fmt::format("{{{}, {}}}", symbol, value));
    symbols.push_back(symbol);
    for (auto [due, end] = checks_.equal_range(symbol); due != end; ++due)
      checks.push_back(due->second);
  }
  if (pairs.empty()) return "{}";
  return fmt::format("{{{{{}}}, {{{}}}, {{{}}}}}", fmt::join(pairs, ", "),
                     fmt::join(sizes_.dependents(symbols), ", "), fmt::join(checks, ", "));
}

std::vector<std::string> ActionTable::rows() const {
  std::vector<std::string> texts;
  texts.reserve(rows_.size());
  for (const Row& row : rows_) {
    texts.push_back(fmt::format("/* {} */ {{Action::{}, {}, {}, {}, {}, {}, {}{}}}", texts.size(),
                                row.kind, row.guard, row.first, row.second, cpp_string(row.origin),
                                update_text(row.update), update_text(row.at_exit), row.source));
  }
  return texts;
}

}  // namespace ingot
