#include "plan/tasks/product.h"

#include "ops/ops.h"
#include "ops/product.h"

namespace ingot {
namespace {

/// `axis` is one of the last two.
Strided with_last(const Strided& matrices, int axis) {
  return axis == matrices.rank() - 1 ? matrices
                                     : matrices.transposed(last_two_swapped(matrices.rank()));
}

}  // namespace

std::optional<PlacedProduct> PlacedProduct::from(const PlacedNode& placed) {
  const Value node = placed.node;
  const std::optional<Product> of_floats = as_product(node);
  if (!of_floats && !node.as<PlainGemm>()) return std::nullopt;
  const DimMap dims = node.op().extract_dims(node.operand_types());
  const NamedDim &n = dims["N"], &k = dims["K"];
  Strided a = with_last(placed.operands[0], k.axes_in(0).front());
  const Strided b = with_last(placed.operands[1], n.axes_in(1).front());
  a.shape.back() = k.size;  // Equal by a check at entry, if not by formula.
  const Dim m = placed.operands[0].shape[dims["M"].axes_in(0).back()];
  const Shape leading = dims_between(placed.result.shape, 0, placed.result.rank() - 2);
  return PlacedProduct{
      a.broadcast_to(joined(leading, {m, k.size})),
      b.broadcast_to(joined(leading, {k.size, n.size})),
      m,
      n.size,
      k.size,
      of_floats ? of_floats->epilogue : *node.op().epilogue(),
      node.as<Gemv>() ||
          (!of_floats && (n.size == 1 || !placed.forms.multiplies_integers || is_float(a.dtype)))};
}

std::optional<ProductTask> ProductTask::from(const PlacedNode& placed) {
  const std::optional<PlacedProduct> product = PlacedProduct::from(placed);
  if (!product || product->is_reduction) return std::nullopt;
  const auto& [a, b, m, n, k, epilogue, is_reduction] = *product;
  const Strided& result = placed.result;
  const int row = result.rank() - 2, column = row + 1;
  const Axes leading = axis_range(0, row);
  const bool is_small_nk = placed.node.as<GemmRrrSmallNk>() != nullptr;
  const bool b_is_shared = b.index_map(leading).is_constant();
  if (placed.forms.turns_products && b_is_shared && !is_small_nk &&
      dense_axis(result, {row, column}) == row) {
    const Axes across = linear_tail(axis_range(0, column), std::vector{a, result});
    const AxisGroups groups{other_axes(across, column), {column}, across};
    return ProductTask{false,
                       size_at(a.shape, groups.batches),
                       n,
                       size_at(a.shape, across),
                       k,
                       b.access({groups.batches, {column}, {row}}),
                       a.access(groups),
                       make_sink(epilogue, placed.operands.subspan(2), result, groups)};
  }
  const AxisGroups groups =
      b_is_shared ? as_matrix(result.rank()) : AxisGroups{leading, {row}, {column}};
  return ProductTask{is_small_nk,
                     size_at(a.shape, groups.batches),
                     size_at(a.shape, groups.rows),
                     n,
                     k,
                     a.access(groups),
                     b.access({groups.batches, {row}, {column}}),
                     make_sink(epilogue, placed.operands.subspan(2), result, groups)};
}

Cost ProductTask::cost() const {
  return {batch * m * n * (2 * k + call_count(sink.epilogue)),
          distinct_bytes(a) + distinct_bytes(b) + distinct_bytes(sink)};
}

}  // namespace ingot
