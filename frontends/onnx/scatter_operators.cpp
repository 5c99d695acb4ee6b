// Operators that write elements at given positions.
#include "frontends/onnx/indices.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/window_attributes.h"
#include "ops/flow.h"
#include "ops/patches.h"

namespace ingot {
namespace {

Combine combine_of(OnnxNode& node) {
  return node.choice<Combine>("reduction", {"none", "add", "mul", "max", "min"});
}

Value import_scatter_elements(OnnxNode& node) {
  return scatter(node.input(0), integer_input(node, 1), node.input(2), node.integer("axis", 0),
                 combine_of(node));
}

Value import_scatter_nd(OnnxNode& node) {
  const Value data = node.input(0), indices = integer_input(node, 1);
  const int64_t picked = indices.size(-1).value();
  if (picked < 1 || picked > data.rank())
    fail("the indices {} do not fit the data {}", indices.shape(), data.shape());
  const Shape tuples = dims_between(indices.shape(), 0, indices.rank() - 1),
              rest = dims_between(data.shape(), static_cast<int>(picked), data.rank());
  const Value updates = with_shape(node.input(2), joined(tuples, rest), "the shape of the updates");
  Value rows = coordinate(indices, 0);
  for (int64_t i = 1; i < picked; ++i) {
    if (i == 1) rows = checked_positions(node, rows, data.size(0));
    rows = rows * data.size(i) + checked_positions(node, coordinate(indices, i), data.size(i));
  }
  const Shape flat{element_count(tuples), element_count(rest)};
  const Value table = reshape(
      data, {element_count(dims_between(data.shape(), 0, static_cast<int>(picked))), flat[1]});
  return reshape(scatter(table, broadcast_to(reshape(rows, {flat[0], 1}), flat),
                         reshape(updates, flat), 0, combine_of(node)),
                 data.shape());
}

Value import_tensor_scatter(OnnxNode& node) {
  const Value cache = node.input(0);
  const int axis = normalize_axis(node.integer("axis", -2), cache.rank());
  if (axis == 0) fail("the axis must not be that of the batch");
  Shape shape = cache.shape();
  shape[axis] = node.input(1).size(axis);
  Value positions = positions_along(node.graph(), shape, axis);
  if (node.optional_input(2))
    positions = positions + reshape(cast(integer_input(node, 2), DType::i64),
                                    joined({shape[0]}, Shape(cache.rank() - 1, 1)));
  if (node.choice<bool>("mode", {"linear", "circular"}))
    positions = mod(positions, cache.size(axis));
  return scatter(cache, broadcast_to(positions, shape), node.input(1), axis);
}

Value import_max_unpool(OnnxNode& node) {
  const Value x = node.input(0);
  const auto taps = node.required<Extents>("kernel_shape");
  const WindowAttributes window(node, x, taps);
  Shape shape = x.shape();
  for (size_t i = 0; i < taps.size(); ++i)
    shape[2 + i] = (shape[2 + i] - 1) * window.stride[i] + taps[i] - window.padding[i] -
                   window.padding[taps.size() + i];
  if (node.optional_input(2)) {
    const Shape given = node.sizes(2);
    if (is_static(given) && is_static(shape) && given != shape)
      fail(
          "an output_shape of {} where the kernel implies {} is not supported, since runtimes "
          "disagree on what the indices then count",
          given, shape);
    shape = given;
  }
  return reshape(scatter(filled(node.graph(), {element_count(shape)}, x.dtype()),
                         flatten(integer_input(node, 1)), flatten(x)),
                 shape);
}

/// Each column goes back to where a patch of the image's positions came from.
Value import_col2im(OnnxNode& node) {
  const Value x = node.input(0);
  const Shape image = node.sizes(1);
  const Extents taps = node.integers(2);
  if (x.rank() != 3) fail("takes [batch, channels * taps, blocks], not {}", x.shape());
  const Dim pixels = element_count(image), channels = floor_div(x.size(1), element_count(taps));
  const Value positions = reshape(iota(node.graph(), pixels), joined({1, 1}, image));
  const Value sources =
      flatten(patches(positions, WindowAttributes(node, positions, taps).window(), pixels));
  const Shape columns{x.size(0), channels, sources.size(0)};
  const Value sums = scatter(filled(node.graph(), {x.size(0), channels, pixels + 1}, x.dtype()),
                             broadcast_to(sources, columns), reshape(x, columns), 2, Combine::add);
  return reshape(slice(sums, 2, 0, pixels), joined({x.size(0), channels}, image));
}

}  // namespace

OnnxOperators scatter_operators() {
  return {
      {"Col2Im", import_col2im},
      {"MaxUnpool", import_max_unpool},
      {"Scatter", import_scatter_elements},
      {"ScatterElements", import_scatter_elements},
      {"ScatterND", import_scatter_nd},
      {"TensorScatter", import_tensor_scatter},
  };
}

}  // namespace ingot
