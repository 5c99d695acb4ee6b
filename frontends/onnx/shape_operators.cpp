// Operators that rearrange, repeat, cut or join tensors.
#include "frontends/onnx/operators.h"
#include "ops/ops.h"

namespace ingot {
namespace {

/// Ascending. Throws on an axis that is out of range or repeated.
Axes distinct_axes(const std::vector<int64_t>& axes, size_t rank) {
  return ReducedAxes::of(axes, static_cast<int>(rank), false).axes;
}

Value import_expand(OnnxNode& node) {
  const Value x = node.input(0);
  const Shape shape = node.sizes(1);
  node.graph().require(Validity().require_broadcast(x.shape(), shape, "the input and the shape"));
  return broadcast_to(x, broadcast_shape(x.shape(), shape));
}

Value import_flatten(OnnxNode& node) {
  const Value x = node.input(0);
  const int64_t given = node.integer("axis", 1);
  const int axis = given == x.rank() ? x.rank() : normalize_axis(given, x.rank());
  return reshape(x, {element_count(dims_between(x.shape(), 0, axis)),
                     element_count(dims_between(x.shape(), axis, x.rank()))});
}

Value import_pad(OnnxNode& node) {
  const Value x = node.input(0);
  if (node.opset() >= 11) node.allow_pinning(1);
  const std::optional<Shape> margins = node.moved_sizes("pads", 1, 11);
  if (!margins) fail("the pads are required");
  const Axes all = axis_range(0, x.rank());
  const Extents axes = node.opset() >= 18 && node.optional_input(3)
                           ? node.integers(3)
                           : Extents(all.begin(), all.end());
  if (margins->size() != 2 * distinct_axes(axes, x.rank()).size())
    fail("the pads {} are not two for each of the axes {}", *margins, axes);
  Shape before(x.rank(), 0), after = before;
  for (size_t i = 0; i < axes.size(); ++i) {
    before[normalize_axis(axes[i], x.rank())] = (*margins)[i];
    after[normalize_axis(axes[i], x.rank())] = (*margins)[axes.size() + i];
  }
  Argument fill = 0;
  if (node.opset() < 11) {
    fill = node.real("value", 0);
  } else if (const auto given = node.optional_input(2);
             given && element_count(given->shape()) != 0) {
    fill = *given;
  }
  return pad(x, before, after,
             parse_pad_mode(node.attribute<std::string>("mode").value_or("constant")), fill);
}

Value import_reshape(OnnxNode& node) {
  const Value x = node.input(0);
  Shape shape = node.sizes(1);
  if (node.flag("allowzero")) return reshape(x, shape);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 0) continue;
    if (axis >= x.rank()) fail("the 0 at axis {} copies a size that {} lacks", axis, x.shape());
    shape[axis] = x.size(axis);
  }
  return reshape(x, shape);
}

Value import_slice(OnnxNode& node) {
  Value x = node.input(0);
  const auto starts = node.moved_sizes("starts", 1, 10), ends = node.moved_sizes("ends", 2, 10);
  if (!starts || !ends) fail("the starts and the ends are required");
  const Axes leading = axis_range(0, static_cast<int>(starts->size()));
  const auto axes =
      node.moved_integers("axes", 3, 10).value_or(Extents(leading.begin(), leading.end()));
  const auto steps = node.moved_integers("steps", 4, 10).value_or(Extents(starts->size(), 1));
  if (ends->size() != starts->size() || distinct_axes(axes, x.rank()).size() != starts->size() ||
      steps.size() != starts->size()) {
    fail("starts {}, ends {}, axes {} and steps {} differ in length", *starts, *ends, axes, steps);
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    Dim start = (*starts)[i];
    // Going backward from before the front, ONNX takes the first element where Python takes none.
    if (start.is_static()) start = std::max(start.value(), -max_size);
    if (steps[i] < 0 && !provably_le(-1, start)) start = max(start, -x.size(axes[i]));
    x = slice(x, axes[i], start, (*ends)[i], steps[i]);
  }
  return x;
}

Shape split_sizes(OnnxNode& node, const Dim& total) {
  const int count = node.output_count();
  if (const int64_t stated = node.integer("num_outputs", count); stated != count)
    fail("num_outputs is {}, but the node has {} outputs", stated, count);
  if (const auto given = node.moved_sizes("split", 1, 13); given && !given->empty()) return *given;
  Shape sizes(count, ceil_div(total, count));
  if (node.opset() >= 18) sizes.back() = total - sizes.back() * (count - 1);
  return sizes;
}

std::vector<Value> import_split(OnnxNode& node) {
  const Value x = node.input(0);
  const int axis = normalize_axis(node.integer("axis", 0), x.rank());
  const Shape sizes = split_sizes(node, x.size(axis));
  Dim total;
  for (const Dim& size : sizes) total += size;
  node.graph().require(
      Validity()
          .require(std::ssize(sizes) == node.output_count(), "the sizes {} do not fit {} outputs",
                   sizes, node.output_count())
          .require_any({equals(total, x.size(axis))}, "the sizes {} do not add up to axis {} of {}",
                       sizes, axis, x.shape()));
  std::vector<Value> parts;
  for (Dim start; const Dim& size : sizes) {
    parts.push_back(node.graph().add(Slice{axis, start, size}, {x}));
    start += size;
  }
  return parts;
}

Value import_squeeze(OnnxNode& node) {
  const Value x = node.input(0);
  const auto given = node.moved_integers("axes", 1, 13);
  const Axes named = distinct_axes(given.value_or(Extents()), x.rank());
  Validity validity;
  Shape kept;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim& size = x.size(axis);
    if (given ? std::ranges::count(named, axis) > 0 : size == 1) {
      validity.require_any({equals(size, 1)}, "cannot squeeze axis {} of {}: its size is not 1",
                           axis, x.shape());
      continue;
    }
    kept.push_back(size);
    if (!given) {
      validity.require_any({equals(size, 0), at_most(2, size)},
                           "with no axes given, a size of 1 for {} would change the rank", size);
    }
  }
  node.graph().require(validity);
  return reshape(x, kept);
}

Value import_unsqueeze(OnnxNode& node) {
  const Value x = node.input(0);
  const auto axes = node.moved_integers("axes", 1, 13);
  if (!axes) fail("the axes are required");
  Shape shape = x.shape();
  for (const int axis : distinct_axes(*axes, shape.size() + axes->size()))
    shape.insert(shape.begin() + axis, 1);
  return reshape(x, shape);
}

Value import_tile(OnnxNode& node) {
  Value x = node.input(0);
  const Shape repeats = node.sizes(1);
  if (std::ssize(repeats) != x.rank()) fail("the repeats {} do not fit {}", repeats, x.shape());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] == 1) continue;
    Shape copies = x.shape();
    copies.insert(copies.begin() + axis, repeats[axis]);
    x = flatten(broadcast_to(unsqueeze(x, axis), copies), axis, axis + 1);
  }
  return x;
}

Value import_transpose(OnnxNode& node) {
  const Value x = node.input(0);
  Axes order;
  if (const auto given = node.attribute<std::vector<int64_t>>("perm")) {
    for (const int64_t axis : *given) order.push_back(normalize_axis(axis, x.rank()));
  } else {
    order = axis_range(0, x.rank());
    std::ranges::reverse(order);
  }
  return permute(x, order);
}

}  // namespace

OnnxOperators shape_operators() {
  return {
      {"Concat", [](OnnxNode& n) { return concat(n.inputs(), n.required<int64_t>("axis")); }},
      {"Expand", import_expand},
      {"Flatten", import_flatten},
      {"Pad", import_pad},
      {"Reshape", import_reshape},
      {"Slice", import_slice},
      {"Split", import_split},
      {"Squeeze", import_squeeze},
      {"Tile", import_tile},
      {"Transpose", import_transpose},
      {"Unsqueeze", import_unsqueeze},
  };
}

}  // namespace ingot
