#include "graph/regions.h"
#include "ops/ops.h"
#include "ops/product.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// Some positions of an axis: a slice, or a gather whose indices are a scalar or a vector.
class AxisSelection {
 public:
  /// Nothing unless the node is one, and likely to leave fewer positions than it is given.
  static std::optional<AxisSelection> of(Value node) {
    if (const auto* op = node.as<Slice>()) return AxisSelection(*op, op->axis);
    const auto* op = node.as<Gather>();
    if (!op || node.operand(1).rank() > 1) return std::nullopt;
    if (node.operand(0) == node.operand(1)) return std::nullopt;
    const Dim count = element_count(node.operand(1).shape()), size = node.operand(0).size(op->axis);
    if (!provably_le(count, size) && (!count.is_static() || size.is_static())) return std::nullopt;
    return AxisSelection(node.operand(1), op->axis);
  }

  /// The selection from `x`, made as early as it can be.
  Value from(Value x) const {
    constexpr int most_depth = 200;  // For the stack's sake. The next sweep goes on from there.
    const std::optional<Value> early = depth_ < most_depth ? through(x) : std::nullopt;
    return early ? *early : at(x);
  }

  /// Rebuilds the producer `x` for the selected positions alone; nothing if others are needed too.
  std::optional<Value> through(Value x) const {
    if (!x.has_one_user()) return std::nullopt;
    if (const auto* op = x.as<Transpose>())
      return rebuilt(x, {on(op->order[axis_]).from(x.operand(0))});
    if (x.as<Reshape>()) return through_reshape(x);
    const std::optional<std::vector<bool>> follows = operands_that_follow(x);
    if (!follows) return std::nullopt;

    std::vector<Value> operands = x.operands();
    std::vector<std::pair<size_t, int>> cuts;
    for (size_t i = 0; i < operands.size(); ++i) {
      const int axis = axis_ - (x.rank() - operands[i].rank());
      if (!(*follows)[i] || axis < 0 || operands[i].size(axis) == 1) continue;
      if (operands[i].size(axis) != x.size(axis_)) return std::nullopt;
      cuts.emplace_back(i, axis);
    }
    if (cuts.empty()) return std::nullopt;
    std::map<int, Value> selected;  // An operand may come twice.
    for (const auto& [i, axis] : cuts) {
      if (!selected.contains(operands[i].id()))
        selected[operands[i].id()] = on(axis).from(operands[i]);
      operands[i] = selected[operands[i].id()];
    }
    return rebuilt(x, operands);
  }

 private:
  AxisSelection(std::variant<Slice, Value> positions, int axis, int depth = 0)
      : positions_(std::move(positions)), axis_(axis), depth_(depth) {}

  /// The same, one producer further up.
  AxisSelection on(int axis) const { return {positions_, axis, depth_ + 1}; }

  Value at(Value x) const {
    const auto* slice = std::get_if<Slice>(&positions_);
    if (!slice) return gather(x, flatten(std::get<Value>(positions_)), axis_);
    return x.graph().add(Slice{axis_, slice->start, slice->count, slice->step}, {x});
  }

  static Value rebuilt(Value x, const std::vector<Value>& operands) {
    x.graph().set_origins(x.origins());
    return x.graph().add(x.op(), operands);
  }

  std::optional<Value> through_reshape(Value x) const {
    const Value before = x.operand(0);
    const Dim outer = element_count(dims_between(x.shape(), 0, axis_));
    for (int axis = 0; axis < before.rank(); ++axis) {
      if (before.size(axis) != x.size(axis_) ||
          element_count(dims_between(before.shape(), 0, axis)) != outer)
        continue;
      const Value selected = on(axis).from(before);
      Shape shape = x.shape();
      shape[axis_] = selected.size(axis);
      return reshape(selected, shape);
    }
    return std::nullopt;
  }

  /// If the op treats each position of the axis by itself: which operands run along that axis, or
  /// broadcast to it.
  std::optional<std::vector<bool>> operands_that_follow(Value x) const {
    std::vector follows(x.operands().size(), true);
    const int from_end = x.rank() - axis_;
    if (const auto* op = x.as<Elementwise>())
      return op->least_shape.empty() ? std::optional(follows) : std::nullopt;
    if (from_end == 1) return std::nullopt;
    if (x.as<Norm>() || x.as<Softmax>()) return follows;
    const bool is_row = from_end == 2;
    if (x.as<Attention>()) {
      follows[1] = follows[2] = !is_row;
      return follows;
    }
    const std::optional<Layout> layout = general_layout(x);
    if (!layout || (is_row && a_is_column_major(*layout))) return std::nullopt;
    follows[1] = !is_row;
    return follows;
  }

  std::variant<Slice, Value> positions_;
  int axis_, depth_;
};

/// An earlier node that does the same. Where paths join, a selection goes on once it is the only
/// user.
std::optional<Value> find_twin(Value node) {
  for (const Value other : node.operand(0).users()) {
    if (other.id() < node.id() && other.op().name() == node.op().name() &&
        other.operands() == node.operands() && to_string(other.op()) == to_string(node.op()))
      return other;
  }
  return std::nullopt;
}

std::optional<Value> push_up(Value node, const Regions& regions) {
  const std::optional<AxisSelection> selection = AxisSelection::of(node);
  if (!selection) return std::nullopt;
  if (const std::optional<Value> twin = find_twin(node);
      twin && regions.of(*twin).runs_with(regions.of(node)))
    return twin;
  return selection->through(node.operand(0));
}

}  // namespace

void push_selections(Graph& graph) {
  for (bool changed = true; changed;) {
    const Regions regions(graph);
    changed = rewrite_once(graph, [&](Value node) { return push_up(node, regions); });
  }
}

}  // namespace ingot
