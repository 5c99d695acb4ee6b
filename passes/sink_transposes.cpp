// Each convolution and pool arrives between a transpose to channels-last and one back. The ops
// between two of them are rebuilt on the channels-last values, until the transposes meet.
#include <ranges>
#include <unordered_set>

#include "ops/constants.h"
#include "ops/ops.h"
#include "passes/layouts.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

bool suits_any_layout(Value node) {
  return node.as<Elementwise>() || node.as<Concat>() || node.as<Slice>() || node.as<Padding>();
}

/// A value that broadcasts to a transpose of this order, as one that broadcasts to its source.
Value turned_back(Value x, const Axes& order) {
  if (x.rank() == 0) return x;
  const Axes back = inverse_order(order);
  const Shape shape = padded_to_rank(x.shape(), static_cast<int>(order.size()));
  if (x.is_constant() && recipe_of(x).is_short())
    return add_constant(x.graph(), recipe_of(x).reshaped(evaluate(shape, {})).transposed(back));
  x = reshape(x, shape);
  const auto* transpose = x.as<Transpose>();
  return transpose ? permute(x.operand(0), axes_at(transpose->order, back)) : permute(x, back);
}

/// Neighbouring axes that a reshape regroups among themselves.
struct Regrouping {
  Axes before, after;
};

std::vector<Regrouping> regroupings(const Shape& before, const Shape& after) {
  const auto rank_before = static_cast<int>(before.size()),
             rank_after = static_cast<int>(after.size());
  std::vector<Regrouping> groups;
  int first_before = 0, first_after = 0;
  for (int i = 1; i < rank_before; ++i) {
    for (int j = first_after + 1; j < rank_after; ++j) {
      if (element_count(dims_between(before, 0, i)) != element_count(dims_between(after, 0, j)))
        continue;
      groups.push_back({axis_range(first_before, i), axis_range(first_after, j)});
      first_before = i;
      first_after = j;
      break;
    }
  }
  groups.push_back({axis_range(first_before, rank_before), axis_range(first_after, rank_after)});
  return groups;
}

class TransposeSinker {
 public:
  explicit TransposeSinker(const Graph& graph) {
    const std::vector<Value> nodes = graph.nodes();
    for (const Value node : std::views::reverse(nodes)) {
      if (takes_images(node) && node.operand(0).as<Transpose>()) {
        const Value transposed = node.operand(0);
        wanted_.emplace(transposed.operand(0).id(),
                        inverse_order(transposed.as<Transpose>()->order));
      } else if (const auto wish = wanted_.find(node.id());
                 wish != wanted_.end() && suits_any_layout(node)) {
        const Axes order = wish->second;
        for (const Value operand : node.operands()) wanted_.emplace(operand.id(), order);
      }
    }
  }

  std::optional<Value> visit(Value node) {
    const std::vector<Value> operands = node.operands();
    const auto holds_images = [&](Value x) { return images_.contains(x.id()); };
    if (takes_images(node) ||
        ((node.as<Elementwise>() || is_view(node)) && std::ranges::any_of(operands, holds_images)))
      images_.insert(node.id());

    if (const auto* outer = node.as<Transpose>()) {
      const auto* inner = operands[0].as<Transpose>();
      if (!inner) return std::nullopt;
      return permute(operands[0].operand(0), axes_at(inner->order, outer->order));
    }
    for (const Value operand : operands) {
      const auto* transpose = operand.as<Transpose>();
      if (node.as<Gather>() && operand != operands[0]) continue;
      if (!transpose || (suits_any_layout(node) && operand.rank() != node.rank())) continue;
      const Axes order = transpose->order;
      if (is_wanted(node, order) || (holds_images(operand.operand(0)) && all_agree(node, order)))
        return sink(node, order);
    }
    return std::nullopt;
  }

 private:
  /// Whether a window further on would undo this transpose.
  bool is_wanted(Value node, const Axes& order) const {
    const auto wish = wanted_.find(node.id());
    return wish != wanted_.end() && wish->second == order;
  }

  /// Whether no operand of the node's full size would have to be read against its grain.
  static bool all_agree(Value node, const Axes& order) {
    return std::ranges::all_of(node.operands(), [&](Value x) {
      const auto* transpose = x.as<Transpose>();
      const bool is_small =
          node.as<Concat>() ? x.as<Broadcast>() != nullptr : x.shape() != node.shape();
      return is_small || x.is_constant() || (transpose && transpose->order == order);
    });
  }

  std::optional<Value> sink(Value node, const Axes& order) {
    const Axes back = inverse_order(order);
    if (const auto* op = node.as<Elementwise>()) {
      Shape least = op->least_shape;
      if (!least.empty()) least = dims_at(padded_to_rank(least, node.rank()), back);
      return rebuilt(node, Elementwise{op->program, least}, order);
    }
    if (const auto* op = node.as<Concat>()) return rebuilt(node, Concat{order[op->axis]}, order);
    if (const auto* op = node.as<Slice>())
      return rebuilt(node, Slice{order[op->axis], op->start, op->count, op->step}, order);
    if (const auto* op = node.as<Padding>())
      return rebuilt(node, Padding{op->mode, dims_at(op->before, back), dims_at(op->after, back)},
                     order);
    if (const auto* op = node.as<Broadcast>(); op && op->shape.size() == order.size())
      return rebuilt(node, Broadcast{dims_at(op->shape, back)}, order);
    if (const auto* op = node.as<Reduce>(); op && node.operands().size() == 1)
      return sink_reduction(node, *op, order);
    if (const auto* op = node.as<ArgReduce>(); op && op->over.axes.size() == 1)
      return sink_reduction(node, *op, order);
    if (const auto* op = node.as<Norm>()) return sink_norm(node, *op, order);
    if (const auto* op = node.as<Gather>(); op && node.operand(1).rank() == 1)
      return transposed_images(gather(node.operand(0).operand(0), node.operand(1), order[op->axis]),
                               order);
    if (node.as<Reshape>()) return sink_reshape(node, order);
    return std::nullopt;
  }

  Value transposed_images(Value images, const Axes& order) {
    images_.insert(images.id());
    return permute(images, order);
  }

  Value rebuilt(Value node, const Op& op, const Axes& order) {
    std::vector<Value> operands = node.operands();
    for (Value& operand : operands) operand = turned_back(operand, order);
    return transposed_images(node.graph().add(op, operands), order);
  }

  template <class Reduction>
  Value sink_reduction(Value node, Reduction op, const Axes& order) {
    Axes kept = axes_at(order, other_axes(op.over.axes, static_cast<int>(order.size())));
    op.over.axes = axes_at(order, op.over.axes);
    std::ranges::sort(op.over.axes);
    for (int& axis : kept)
      axis -= static_cast<int>(std::ranges::lower_bound(op.over.axes, axis) - op.over.axes.begin());
    return transposed_images(node.graph().add(op, {node.operand(0).operand(0)}),
                             op.over.keepdim ? order : kept);
  }

  /// An instance norm's rows lie across the grain, where reductions are several times faster.
  std::optional<Value> sink_norm(Value node, const Norm& op, const Axes& order) {
    const int64_t axis = order.back();
    if (axis == node.rank() - 1 || !(op.epilogue.empty() || op.epilogue.is_identity()))
      return std::nullopt;
    // Each use spells its operand anew, so that it fuses and is never stored.
    const auto wide = [images = node.operand(0).operand(0)] { return cast(images, DType::f32); };
    const Value average = mean(node.operand(0).operand(0), {axis}, true, DType::f32);
    const auto centred = [&] { return op.kind == Norm::Kind::layer ? wide() - average : wide(); };
    const Value deviation = centred();
    const Value scale = 1 / sqrt(mean(deviation * deviation, {axis}, true) + op.epsilon);
    return transposed_images(cast(centred() * scale, node.dtype()), order);
  }

  /// The groups of axes keep the order that they have in memory.
  std::optional<Value> sink_reshape(Value node, const Axes& order) {
    const Value x = node.operand(0);
    if (element_count(x.shape()) != element_count(node.shape()) || element_count(x.shape()) == 0)
      return std::nullopt;
    std::vector<Regrouping> groups = regroupings(x.shape(), node.shape());
    std::ranges::sort(groups, {}, [&](const Regrouping& group) {
      return std::ranges::max(axes_at(order, group.before));
    });
    Axes before, after;
    for (const Regrouping& group : groups) {
      std::ranges::copy(axes_at(order, group.before), std::back_inserter(before));
      std::ranges::copy(group.after, std::back_inserter(after));
    }
    const Value images = x.operand(0);
    Axes moved = before;
    std::erase_if(moved, [&](int axis) { return images.size(axis) == 1; });
    const Value regrouped = std::ranges::is_sorted(moved) ? images : permute(images, before);
    return transposed_images(reshape(regrouped, dims_at(node.shape(), after)),
                             inverse_order(after));
  }

  std::unordered_set<int> images_;  // Results of windows, and of what was rebuilt on them.
  std::map<int, Axes> wanted_;
};

}  // namespace

void sink_transposes(Graph& graph) {
  if (std::ranges::none_of(graph.nodes(), takes_images)) return;
  TransposeSinker sinker(graph);
  rewrite_once(graph, [&](Value node) { return sinker.visit(node); });
}

}  // namespace ingot
