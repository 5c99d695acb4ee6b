#include "ops/ops.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// The positions inside an axis of `size` whose elements stand at `positions` outside it.
Value repeated_positions(Pad::Mode mode, Value positions, const Dim& size) {
  if (mode == Pad::Mode::edge) return clamp(positions, 0, size - 1);
  if (mode == Pad::Mode::wrap) return mod(positions, size);
  const Dim period = 2 * (size - 1);
  const Value phase = mod(positions, max(period, 1));
  return minimum(phase, period - phase);
}

/// What stands at the `count` positions from `first` on, all outside `x` on one axis.
Value margin(Value pad, Value x, int axis, const Dim& first, const Dim& count) {
  const Pad::Mode mode = pad.as<Padding>()->mode;
  if (mode != Pad::Mode::constant)
    return gather(x, repeated_positions(mode, iota(x.graph(), count) + first, x.size(axis)), axis);
  Shape shape = x.shape();
  shape[axis] = count;
  return broadcast_to(pad.operand(1), shape);
}

std::optional<Value> expand_pad(Value node) {
  const auto* op = node.as<Padding>();
  if (!op) return std::nullopt;
  // Nested concats cost no copies: the producer writes straight into the middle.
  Value x = node.operand(0);
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const Dim &before = op->before[axis], &after = op->after[axis];
    std::vector<Value> parts;
    if (before != 0) parts.push_back(margin(node, x, axis, -before, before));
    parts.push_back(x);
    if (after != 0) parts.push_back(margin(node, x, axis, x.size(axis), after));
    x = concat(parts, axis);
  }
  return x;
}

}  // namespace

void expand_pads(Graph& graph) { rewrite_once(graph, expand_pad); }

}  // namespace ingot
