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

std::optional<Shape> read_margins(OnnxNode& node) {
  if (node.opset() < 11 || node.known_sizes(1)) return node.moved_sizes("pads", 1, 11);
  node.allow_pinning(1);
  const Value list = node.list(1);
  Shape margins;
  for (int64_t i = 0; element_count(list.shape()) != i; ++i) {
    const std::optional<Dim> known = node.folding().data.known(list, i);
    const Dim added = known ? *known : node.size_of(relu(element_of(list, i)));
    margins.push_back(known ? added : added - node.size_of(relu(-element_of(list, i))));
  }
  return margins;
}

Value import_pad(OnnxNode& node) {
  const Value x = node.input(0);
  const std::optional<Shape> margins = read_margins(node);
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

/// A size that depends on data may be a 0 or a -1 too, so a run works those out before it reads.
Shape read_new_shape(OnnxNode& node) {
  const Value x = node.input(0), list = node.list(1);
  if (node.known_sizes(1)) return node.sizes(1);
  const auto rank = static_cast<int>(element_count(list.shape()).value());
  Value sizes = cast(flatten(list), DType::i64);
  if (!node.flag("allowzero"))
    sizes = where(
        equal(sizes, 0),
        sizes_value(node.graph(), dims_between(joined(x.shape(), Shape(rank, 0)), 0, rank)), sizes);
  sizes = where(equal(sizes, -1), element_count(x.shape()) / -prod(sizes), sizes);
  Shape shape;
  for (int i = 0; i < rank; ++i) {
    const std::optional<Dim> known = node.folding().data.known(list, i);
    shape.push_back(known ? *known : node.folding().data.size(sizes, i));
  }
  return shape;
}

Value import_reshape(OnnxNode& node) {
  const Value x = node.input(0);
  Shape shape = read_new_shape(node);
  if (node.flag("allowzero")) return reshape(x, shape);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 0) continue;
    if (axis >= x.rank()) fail("the 0 at axis {} copies a size that {} lacks", axis, x.shape());
    shape[axis] = x.size(axis);
  }
  return reshape(x, shape);
}

/// The start or the end of a slice. One that depends on data is clamped before a run reads it.
Dim slice_bound(OnnxNode& node, size_t input, int64_t i, const Dim& size, int64_t step) {
  if (node.opset() < 10) return node.required<Extents>(input == 1 ? "starts" : "ends").at(i);
  if (const std::optional<Dim> known = node.folding().data.known(node.list(input), i))
    return *known;
  const Value given = cast(element_of(node.list(input), i), DType::i64),
              position = where(less(given, 0), given + size, given);
  const Range range{0, std::min(size.range().max, max_size)};
  if (step > 0 || input == 1) return node.size_of(clamp(position, 0, size), range);
  return node.size_of(clamp(position, -1, size - 1) + 1, range) - 1 - size;
}

Value import_slice(OnnxNode& node) {
  Value x = node.input(0);
  const auto length = [&](std::string_view name, size_t i) {
    return node.opset() < 10 ? node.required<Extents>(name).size()
                             : element_count(node.list(i).shape()).value();
  };
  const size_t count = length("starts", 1);
  const Axes leading = axis_range(0, static_cast<int>(count));
  const auto axes =
      node.moved_integers("axes", 3, 10).value_or(Extents(leading.begin(), leading.end()));
  const auto steps = node.moved_integers("steps", 4, 10).value_or(Extents(count, 1));
  if (length("ends", 2) != count || distinct_axes(axes, x.rank()).size() != count ||
      steps.size() != count)
    fail("{} starts, {} ends, the axes {} and the steps {} differ in length", count,
         length("ends", 2), axes, steps);
  for (const int i : leading) {
    const Dim size = x.size(axes[i]);
    Dim start = slice_bound(node, 1, i, size, steps[i]);
    // Going backward from before the front, ONNX takes the first element where Python takes none.
    if (start.is_static()) start = std::max(start.value(), -max_size);
    if (steps[i] < 0 && !provably_le(-1, start)) start = max(start, -size);
    x = slice(x, axes[i], start, slice_bound(node, 2, i, size, steps[i]), steps[i]);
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

Value import_center_crop_pad(OnnxNode& node) {
  const Value x = node.input(0);
  const Shape sizes = node.sizes(1);
  const Axes all = axis_range(0, x.rank());
  const Extents axes = node.attribute<Extents>("axes").value_or(Extents(all.begin(), all.end()));
  if (sizes.size() != distinct_axes(axes, x.rank()).size())
    fail("the sizes {} do not fit the axes {}", sizes, axes);
  Shape before(x.rank(), 0), after = before, wanted = x.shape();
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = normalize_axis(axes[i], x.rank());
    const Dim growth = sizes[i] - x.size(axis);
    before[axis] = floor_div(max(growth, 0), 2) - floor_div(max(-growth, 0), 2);
    after[axis] = growth - before[axis];
    wanted[axis] = sizes[i];
  }
  return reshape(pad(x, before, after), wanted);
}

/// Between [batch, channels * block * block, height, width] and the larger image.
OnnxOperator block_move(bool to_space) {
  return [=](OnnxNode& node) {
    const Value x = node.input(0);
    const auto block = node.required<int64_t>("blocksize");
    if (x.rank() != 4 || block < 1 || block > INT32_MAX)
      fail("cannot move blocks of {} in {}", block, x.shape());
    const Dim &batch = x.size(0),
              channels = to_space ? floor_div(x.size(1), block * block) : x.size(1);
    const Dim height = floor_div(x.size(2), to_space ? 1 : block),
              width = floor_div(x.size(3), to_space ? 1 : block);
    const Shape in_space{batch, channels, height, block, width, block};
    const Axes in_depth =
        node.choice<bool>("mode", {"DCR", "CRD"}) ? Axes{0, 1, 3, 5, 2, 4} : Axes{0, 3, 5, 1, 2, 4};
    if (to_space)
      return reshape(permute(reshape(x, dims_at(in_space, in_depth)), inverse_order(in_depth)),
                     {batch, channels, height * block, width * block});
    return reshape(permute(reshape(x, in_space), in_depth),
                   {batch, channels * block * block, height, width});
  };
}

}  // namespace

OnnxOperators shape_operators() {
  return {
      {"CenterCropPad", import_center_crop_pad},
      {"DepthToSpace", block_move(true)},
      {"SpaceToDepth", block_move(false)},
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
