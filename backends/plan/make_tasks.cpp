#include "backends/plan/make_tasks.h"

#include <ranges>

#include "ops/ops.h"
#include "ops/product.h"

namespace ingot {
namespace {

/// The longest tail of `axes` that is linear in every place.
Axes linear_tail(Axes axes, Places places) {
  const auto is_linear = [&](const Strided& place) { return place.index_map(axes).is_linear(); };
  while (!std::ranges::all_of(places, is_linear)) axes.erase(axes.begin());
  return axes;
}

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

/// The last axis among `axes` along which the place is dense.
std::optional<int> dense_axis(const Strided& place, const Axes& axes) {
  for (const int axis : std::views::reverse(axes)) {
    if (place.strides[axis] == 1 && place.shape[axis] != 1) return axis;
  }
  return std::nullopt;
}

/// If an input runs across the columns, the rows become the axes along which it does run.
AxisGroups turned_groups(const AxisGroups& groups, Places places) {
  for (const Strided& input : places.subspan(1)) {
    const IndexMap columns = input.index_map(groups.columns);
    const std::optional<int> dense = dense_axis(input, groups.rows);
    if (!dense || columns.is_dense() || columns.is_constant()) continue;
    const Axes rows = linear_tail(axis_range(0, *dense + 1), places);
    return {other_axes(rows, static_cast<int>(groups.rows.size())), rows, groups.columns};
  }
  return groups;
}

Task make_product(Value node, Layout layout, const Epilogue& epilogue, Places operands,
                  const Strided& result, const Abilities& abilities) {
  const auto turned = [](const Strided& matrix, bool turn) {
    return turn ? matrix.transposed(last_two_swapped(matrix.rank())) : matrix;
  };
  Strided a = turned(operands[0], a_is_column_major(layout));
  Strided b = turned(operands[1], b_is_column_major(layout));
  const int row = result.rank() - 2, column = row + 1;
  const Dim m = result.shape[row], n = result.shape[column], k = b.shape[b.rank() - 2];
  a.shape.back() = k;  // Equal by a check at entry, if not by formula.
  const Axes leading = axis_range(0, row);
  a = a.broadcast_to(joined(dims_at(result.shape, leading), {m, k}));
  b = b.broadcast_to(joined(dims_at(result.shape, leading), {k, n}));

  if (node.as<Gemv>() || (is_integer(a.dtype) && (n == 1 || !abilities.multiplies_integers))) {
    const Shape space = joined(result.shape, {k});
    a = a.unsqueezed(column).broadcast_to(space);
    b = turned(b, true).unsqueezed(row).broadcast_to(space);
    return make_sum_of_products(n == 1 ? a : b, n == 1 ? b : a, epilogue, operands.subspan(2),
                                result);
  }
  const bool b_is_shared = b.index_map(leading).is_constant();
  if (abilities.turns_products && b_is_shared && !node.as<GemmRrrSmallNk>() &&
      dense_axis(result, {row, column}) == row) {
    const Axes across = linear_tail(axis_range(0, column), std::vector{a, result});
    const AxisGroups groups{other_axes(across, column), {column}, across};
    return ProductTask{false,
                       size_at(result.shape, groups.batches),
                       n,
                       size_at(result.shape, across),
                       k,
                       b.access({groups.batches, {column}, {row}}),
                       a.access(groups),
                       make_sink(epilogue, operands.subspan(2), result, groups)};
  }
  const AxisGroups groups = b_is_shared ? AxisGroups{{}, axis_range(0, column), {column}}
                                        : AxisGroups{leading, {row}, {column}};
  return ProductTask{node.as<GemmRrrSmallNk>() != nullptr,
                     size_at(result.shape, groups.batches),
                     size_at(result.shape, groups.rows),
                     n,
                     k,
                     a.access(groups),
                     b.access({groups.batches, {row}, {column}}),
                     make_sink(epilogue, operands.subspan(2), result, groups)};
}

GatherTask make_gather(int axis, const Strided& data, const Strided& indices,
                       const Strided& result) {
  const int end = axis + indices.rank();
  const AxisGroups groups{axis_range(0, axis), axis_range(axis, end),
                          axis_range(end, result.rank())};
  return {size_at(result.shape, groups.batches),
          element_count(indices.shape),
          size_at(result.shape, groups.columns),
          data.shape[axis],
          data.access({groups.batches, {axis}, axis_range(axis + 1, data.rank())}),
          indices.access({{}, axis_range(0, indices.rank()), {}}),
          result.access(groups)};
}

GatherTask make_gather_elements(int axis, const Strided& data, const Strided& indices,
                                const Strided& result) {
  const AxisGroups groups{axis_range(0, axis), {axis}, axis_range(axis + 1, result.rank())};
  return {size_at(result.shape, groups.batches),
          result.shape[axis],
          size_at(result.shape, groups.columns),
          data.shape[axis],
          data.access(groups),
          indices.access(groups),
          result.access(groups)};
}

MultiGatherTask make_multi_gather(Places operands, const Strided& result) {
  const AxisGroups matrix{{}, {0}, {1}};
  MultiGatherTask task{result.shape[0], {}, result.access(matrix)};
  for (size_t i = 0; i < operands.size(); i += 2) {
    const Strided& table = operands[i];
    task.lookups.push_back({table.access(matrix), operands[i + 1].access({{}, {}, {0}}),
                            table.shape[0].value(), table.shape[1].value()});
  }
  return task;
}

LookupTask make_lookup(const Lookup& op, Places operands, const Strided& result) {
  const int last = result.rank() - 1;
  const AxisGroups groups{{}, axis_range(0, last), {last}};
  LookupTask task{{size_at(result.shape, groups.rows),
                   result.shape[last],
                   {op.program, {}},
                   result.access(groups)},
                  {}};
  std::vector<Access>& inputs = task.map.source.inputs;
  for (int i = 0; i < op.tables; ++i, operands = operands.subspan(2)) {
    const Strided &table = operands[0], indices = operands[1].unsqueezed(operands[1].rank());
    inputs.push_back(table.access({{}, {0}, {1}}));
    task.tables.push_back({indices.broadcast_to(result.shape).access(groups), table.shape[0]});
  }
  std::ranges::copy(accesses(operands, result.shape, groups), std::back_inserter(inputs));
  return task;
}

}  // namespace

std::vector<Access> accesses(Places places, const Shape& shape, const AxisGroups& groups) {
  std::vector<Access> result;
  for (const Strided& place : places) result.push_back(place.broadcast_to(shape).access(groups));
  return result;
}

Sink make_sink(const Epilogue& epilogue, Places operands, const Strided& result,
               const AxisGroups& groups) {
  return {epilogue.empty() ? ScalarProgram::identity(result.dtype) : epilogue,
          accesses(operands, result.shape, groups), result.access(groups)};
}

MapTask make_map(const ScalarProgram& program, const std::vector<Strided>& inputs,
                 const Strided& output, const Abilities& abilities) {
  std::vector<Strided> places{output};
  for (const Strided& input : inputs) places.push_back(input.broadcast_to(output.shape));
  const Axes columns = linear_tail(axis_range(0, output.rank()), places);
  AxisGroups groups{{}, other_axes(columns, output.rank()), columns};
  if (abilities.tiles_maps) groups = turned_groups(groups, places);
  return {size_at(output.shape, groups.rows),
          size_at(output.shape, columns),
          {program, accesses(inputs, output.shape, groups)},
          output.access(groups),
          size_at(output.shape, groups.batches)};
}

Task make_task(Value node, const std::vector<Strided>& operands, const Strided& result,
               const Abilities& abilities) {
  const Places places = operands;
  if (const auto* op = node.as<Elementwise>())
    return make_map(op->program, operands, result, abilities);
  if (const auto product = as_product(node)) {
    return make_product(node, product->layout, product->epilogue, places, result, abilities);
  }
  if (const auto* op = node.as<IntegerGemm>()) {
    return make_product(node, Layout::rrr, op->epilogue, places, result, abilities);
  }
  if (const auto* op = node.as<Dot>())
    return make_sum_of_products(places[0], places[1], op->epilogue, places.subspan(2), result);
  if (const auto* op = node.as<Reduce>()) {
    return make_reduce(*op, ScalarProgram::identity(places[0].dtype), places.first(1),
                       places.subspan(1), result);
  }
  if (const auto* op = node.as<ArgReduce>()) {
    const ReductionAxes axes(places[0], op->over);
    return ArgReduceTask{op->kind, op->last_wins, axes.space, places[0].access(axes.source),
                         result.access(axes.result)};
  }
  if (const auto* op = node.as<Gather>())
    return make_gather(op->axis, places[0], places[1], result);
  if (const auto* op = node.as<GatherElements>())
    return make_gather_elements(op->axis, places[0], places[1], result);
  if (node.as<MultiGather>()) return make_multi_gather(places, result);
  if (const auto* op = node.as<Lookup>()) return make_lookup(*op, places, result);
  for (const auto make : {make_row_task, make_scan_task, make_window_task}) {
    if (std::optional<Task> task = make(node, places, result)) return std::move(*task);
  }
  bug(fmt::format("no task for the op {}", node.op().name()));
}

}  // namespace ingot
