#include "plan/tasks/reduce.h"

#include "ops/dot.h"
#include "ops/transpose.h"
#include "plan/tasks/product.h"

namespace ingot {
namespace {

/// A reduction's index space, and how it groups the axes of the operands and of the result.
struct ReductionAxes {
  ReductionSpace space;
  AxisGroups source, result;

  /// `main` is the operand whose memory order matters most.
  ReductionAxes(const Strided& main, ReducedAxes over) {
    const auto is_dense = [&](int axis) {
      return main.strides[axis] == 1 && main.shape[axis] != 1;
    };
    std::ranges::stable_partition(over.axes, std::not_fn(is_dense));
    Axes outer = other_axes(over.axes, main.rank()), inner;
    if (const auto dense = std::ranges::find_if(outer, is_dense);
        dense != outer.end() && std::ranges::none_of(over.axes, is_dense)) {
      inner = linear_tail({outer.begin(), dense + 1}, {&main, 1});
      outer.erase(dense + 1 - std::ssize(inner), dense + 1);
    }
    space = {inner.empty(), size_at(main.shape, outer), size_at(main.shape, over.axes),
             size_at(main.shape, inner)};
    source =
        space.along_rows ? AxisGroups{{}, outer, over.axes} : AxisGroups{outer, over.axes, inner};

    const auto in_result = [&](Axes kept) {
      for (int& axis : kept) {
        if (!over.keepdim)
          axis -= static_cast<int>(
              std::ranges::count_if(over.axes, [&](int gone) { return gone < axis; }));
      }
      return kept;
    };
    result = space.along_rows ? AxisGroups{{}, {}, in_result(outer)}
                              : AxisGroups{in_result(outer), {}, in_result(inner)};
  }
};

ReduceTask make_reduce(const Reduce& op, const ScalarProgram& program, Places inputs,
                       Places epilogue_operands, const Strided& result) {
  const ReductionAxes axes(inputs.front(), op.over);
  return {op.kind,
          axes.space,
          {program, accesses(inputs, inputs.front().shape, axes.source)},
          make_sink(op.epilogue, epilogue_operands, result, axes.result)};
}

/// Sums the products of two factors of one shape over their last axis.
ReduceTask make_sum_of_products(const Strided& main, const Strided& other, const Epilogue& epilogue,
                                Places epilogue_operands, const Strided& result) {
  ScalarBuilder builder;
  const Register product =
      builder.call(Fn::mul, {builder.input(main.dtype), builder.input(other.dtype)});
  const Reduce sum{Reduce::Kind::sum, {{main.rank() - 1}}, epilogue};
  return make_reduce(sum, builder.finish(product), std::vector{main, other}, epilogue_operands,
                     result);
}

}  // namespace

std::optional<ReduceTask> ReduceTask::from(const PlacedNode& placed) {
  const Places operands = placed.operands;
  if (const auto* op = placed.node.as<Reduce>()) {
    return make_reduce(*op, ScalarProgram::identity(operands[0].dtype), operands.first(1),
                       operands.subspan(1), placed.result);
  }
  if (const auto* op = placed.node.as<Dot>()) {
    return make_sum_of_products(operands[0], operands[1], op->epilogue, operands.subspan(2),
                                placed.result);
  }
  const std::optional<PlacedProduct> product = PlacedProduct::from(placed);
  if (!product || !product->is_reduction) return std::nullopt;
  const int rank = placed.result.rank();
  const Shape space = joined(placed.result.shape, {product->k});
  const Strided a = product->a.unsqueezed(rank - 1).broadcast_to(space);
  const Strided b =
      product->b.transposed(last_two_swapped(rank)).unsqueezed(rank - 2).broadcast_to(space);
  return make_sum_of_products(product->n == 1 ? a : b, product->n == 1 ? b : a, product->epilogue,
                              operands.subspan(2), placed.result);
}

Cost ReduceTask::cost() const {
  const Dim per_result =
      space.length * (call_count(source.program) + 1) + call_count(sink.epilogue);
  return {space.outer * space.inner * per_result,
          distinct_bytes(source.inputs) + distinct_bytes(sink)};
}

std::optional<ArgReduceTask> ArgReduceTask::from(const PlacedNode& placed) {
  const auto* op = placed.node.as<ArgReduce>();
  if (!op) return std::nullopt;
  const ReductionAxes axes(placed.operands[0], op->over);
  return ArgReduceTask{op->kind, op->last_wins, axes.space, placed.operands[0].access(axes.source),
                       placed.result.access(axes.result)};
}

Cost ArgReduceTask::cost() const {
  return {space.outer * space.length * space.inner, distinct_bytes(input) + distinct_bytes(output)};
}

}  // namespace ingot
