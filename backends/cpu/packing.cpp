#include "backends/cpu/packing.h"

namespace ingot::cpu {
namespace {

/// The rows and columns of an access that is all of its buffer, row after row.
std::optional<Extents> whole_matrix(const Plan& plan, const Access& x) {
  if (!plan.is_constant(x) || x.offset != 0 || !x.batches.axes.empty() || x.rows.axes.size() != 1 ||
      x.columns.axes.size() != 1 || !x.columns.is_dense())
    return std::nullopt;
  const Dim &width = x.columns.axes[0].size, &count = plan.buffers[x.buffer].count;
  if (x.rows.stride() != width) return std::nullopt;
  return Extents{count.value() / width.value(), width.value()};
}

}  // namespace

Recipe in_panels_of_runs(const Recipe& rows, int64_t tile_n, int64_t depth) {
  const Recipe whole = padded_to_multiple(rows, 0, tile_n);
  return whole.reshaped({whole.shape()[0] / tile_n, tile_n, whole.shape()[1] / depth, depth})
      .transposed({0, 2, 1, 3});
}

void note_panels(Plan& plan, const Access& matrix, BufferId packed, int64_t tile_n, int64_t depth) {
  const std::optional<Extents> shape = whole_matrix(plan, matrix);
  if (!shape || matrix.rows.axes[0].size != shape->front()) return;
  const Dim panels = ceil_div(shape->front(), tile_n);
  const Dim panel = floor_div(plan.buffers[packed].count, panels);
  IndexMap columns{{{ceil_div(shape->back(), depth), tile_n * depth}}};
  if (depth > 1) columns.axes.push_back({depth, 1});
  plan.packed_matrices[matrix.buffer] = {
      *shape, {packed, matrix.dtype, 0, {}, {{{panels, panel}, {tile_n, depth}}}, columns}};
}

Access table_in_panels(const Plan& plan, const Access& table) {
  const auto packed = plan.packed_matrices.find(table.buffer);
  const std::optional<Extents> shape = whole_matrix(plan, table);
  if (packed == plan.packed_matrices.end() || !shape) return table;
  return packed->second.first == *shape ? packed->second.second : table;
}

}  // namespace ingot::cpu
