#include "plan/state_layout.h"

#include <algorithm>

#include "graph/control.h"
#include "ops/ops.h"
#include "ops/scatter.h"

namespace ingot {
namespace {

bool is_plain_cast(Value node) {
  const auto* op = node.as<Elementwise>();
  return op && op->program.is_cast() && node.shape() == node.operand(0).shape();
}

/// What a scatter writes into, if nothing else reads that. One that combines cannot be repeated
/// after a failure, so it needs a copy.
Value before_scatters(Value x) {
  while (x.as<Scatter>() && x.as<Scatter>()->combine == Combine::replace &&
         x.operand(0).has_one_user() && std::ranges::count(x.operands(), x.operand(0)) == 1)
    x = x.operand(0);
  return x;
}

bool depends_on(Value node, Value input) {
  std::set<int> seen;
  for (std::vector pending{input}; !pending.empty();) {
    const Value next = pending.back();
    pending.pop_back();
    if (next == node) return true;
    if (seen.insert(next.id()).second) std::ranges::copy(next.users(), std::back_inserter(pending));
  }
  return false;
}

/// What a concat starts with, also through others along its axis.
Value first_part(Value concat) {
  const Value first = concat.operand(0);
  const bool is_nested =
      first.as<Concat>() && first.as<Concat>()->axis == concat.as<Concat>()->axis;
  return is_nested ? first_part(first) : first;
}

bool has_empty_branch(Value x) {
  return x.as<Choose>() && std::ranges::any_of(x.operands(), [](Value option) {
           return element_count(option.shape()) == 0 || has_empty_branch(option);
         });
}

/// The axis along which `next` is `past` and more. A branch may also start afresh.
std::optional<int> appended_axis(Value next, Value past) {
  next = before_scatters(next);
  if (next.as<Choose>()) {
    std::optional<int> axis;
    for (const Value option : next.operands()) {
      const std::optional<int> own = appended_axis(option, past);
      if (own ? axis && axis != own : depends_on(option, past)) return std::nullopt;
      if (own) axis = own;
    }
    return axis;
  }
  if (!next.as<Concat>()) return std::nullopt;
  const int axis = next.as<Concat>()->axis;
  Value first = first_part(next);
  // A branch ties the sizes of its inputs to others by a reshape.
  if (first.as<Reshape>() && first.rank() == first.operand(0).rank()) first = first.operand(0);
  return first == past && !past.size(axis).is_static() ? std::optional(axis) : std::nullopt;
}

bool is_known_at_entry(const Graph& graph, const Shape& shape) {
  const std::set<std::string> names = element_count(shape).symbols();
  return std::ranges::none_of(graph.late_dims(), [&](const Dim& late) {
    return names.contains(late.symbol_name().value());
  });
}

}  // namespace

Strided StateLayout::place(BufferId buffer, const Shape& shape) const {
  Axes order = axis_range(0, static_cast<int>(shape.size()));
  if (axis) std::rotate(order.begin(), order.begin() + *axis, order.begin() + *axis + 1);
  return Strided::dense(buffer, {dtype, dims_at(shape, order)}).transposed(inverse_order(order));
}

StateValues stored_values(const StateValues& state) {
  const auto& [input, output] = state;
  if (!input.has_one_user() || !is_plain_cast(output)) return state;
  const Value narrow = input.users().front();
  const bool is_narrowed = is_plain_cast(narrow) && input.dtype() == DType::f32 &&
                           is_narrow_float(narrow.dtype()) &&
                           output.operand(0).dtype() == narrow.dtype();
  return is_narrowed ? StateValues{narrow, output.operand(0)} : state;
}

StateLayout lay_out_state(const Graph& graph, const StateValues& state) {
  const auto [past, next] = stored_values(state);
  const std::optional<int> axis = appended_axis(next, past);
  const Value start = before_scatters(next);
  bool is_in_place = !axis && start == past && next != past;
  if (axis && start.as<Concat>()) {
    Shape old = next.shape();
    old[*axis] = past.size(*axis);
    // A scatter would change what other readers of the past see.
    is_in_place = first_part(start) == past && old == past.shape() &&
                  (start == next || (start.operand(0) == past && past.has_one_user()));
  }
  Shape first = first_shape(graph, state);
  if (axis) first[*axis] = 0;
  return {past.dtype(), axis, is_in_place && is_known_at_entry(graph, next.shape()),
          has_empty_branch(next), first};
}

}  // namespace ingot
