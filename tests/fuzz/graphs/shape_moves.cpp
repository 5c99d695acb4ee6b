#include "tests/fuzz/graphs/moves.h"

namespace ingot::fuzz {
namespace {

std::string axis_option(int64_t axis) { return fmt::format("axis: {}", axis); }

Ref regroup(Draft& d) {
  const Ref x = d.anything(1);
  Shape shape = x.shape();
  const int64_t at = d.between(0, x.rank() - 1);
  if (d.one_in(3))
    return d.add("flatten", {x},
                 fmt::format("first: {}, last: {}", at, d.between(at, x.rank() - 1)));
  if (at + 1 < x.rank() && d.one_in(3)) {
    std::swap(shape[at], shape[at + 1]);
  } else {
    const int64_t part = d.any_of({2, 2, 3, 4, 8});
    const std::optional<Dim> rest = exact_div(shape[at], part);
    if (!rest) fail("it does not divide");
    shape[at] = d.one_in(4) ? -1 : *rest;
    shape.insert(shape.begin() + at + d.between(0, 1), part);
  }
  return d.add("reshape", {x}, "shape: " + sizes_text(shape));
}

Ref reorder(Draft& d) {
  const Ref x = d.anything(2);
  if (d.one_in(2)) return d.add("permute", {x}, fmt::format("order: {}", d.permutation(x.rank())));
  return d.add("transpose", {x},
               fmt::format("first: {}, second: {}", d.axis(x.rank()), d.axis(x.rank())));
}

Ref cut(Draft& d) {
  const Ref x = d.anything(1);
  const int64_t axis = d.axis(x.rank());
  const int64_t most = d.sizes_of(x.size(axis)).max;
  if (d.one_in(4))
    return d.add("select", {x}, fmt::format("axis: {}, position: {}", axis, d.between(-2, 1)));
  const int64_t step = d.any_of({1, 1, 1, 1, 2, 3, -1, -2});
  std::string first = d.one_in(2) ? "1" : fmt::to_string(d.between(-most - 1, most / 2));
  std::string last = d.one_in(3) ? fmt::format("'({}) / 2 + 1'", x.size(axis))
                                 : fmt::to_string(d.one_in(2) ? -1 : d.between(most / 2, most + 1));
  if (step < 0) std::swap(first, last);
  std::string options = fmt::format("axis: {}, step: {}", axis, step);
  if (!d.one_in(3)) options += ", start: " + first;
  if (!d.one_in(3)) options += ", end: " + last;
  return d.add("slice", {x}, options);
}

Ref stretch(Draft& d) {
  Ref x = d.anything(0, 4);
  if (d.one_in(4)) return d.add("squeeze", {x}, axis_option(d.axis(x.rank())));
  x = d.add("unsqueeze", {x}, axis_option(d.axis(x.rank() + 1)));
  if (d.one_in(3)) return x;
  Shape shape = x.shape();
  for (Dim& size : shape)
    size = size == 1 ? d.any_of({Dim(d.static_size(9)), d.any_of(shape)}) : size;
  return d.add("broadcast_to", {x}, "shape: " + sizes_text(shape));
}

Ref join(Draft& d) {
  const Ref x = d.anything(1, 4);
  const bool stacks = d.one_in(4);
  const int axis = normalize_axis(d.axis(x.rank()), x.rank());
  const auto fits = [&](Value y) {
    const Axes same = other_axes(stacks ? Axes{} : Axes{axis}, x.rank());
    return y.dtype() == x.dtype() && y.rank() == x.rank() &&
           dims_at(y.shape(), same) == dims_at(x.shape(), same);
  };
  std::vector<Operand> parts{x};
  for (int64_t more = d.between(1, 3); more > 0; --more) {
    Shape shape = x.shape();
    for (Dim& size : shape) {
      if (!size.is_static() && (!size.symbol_name() || d.one_in(10))) size = d.twin(size, false);
    }
    if (!stacks) shape[axis] = d.size(17);
    Ref part = d.one_in(2) ? *d.find(fits) : d.source(shape, x.dtype());
    if (is_float(x.dtype()) && d.one_in(2)) part = activation(d, part);
    parts.insert(d.one_in(2) ? parts.begin() : parts.end(), part);
  }
  return d.add(stacks ? "stack" : "concat", parts, axis_option(axis));
}

Ref margins(Draft& d) {
  const Ref x = d.anything(1, 4);
  Extents before(x.rank()), after(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (d.one_in(2)) before[axis] = d.between(-1, 3), after[axis] = d.between(-1, 3);
  }
  const std::string mode = d.any_of({"constant", "constant", "reflect", "edge", "wrap"});
  std::vector<Operand> operands{x};
  if (mode == "constant" && d.one_in(2)) operands.emplace_back(1.0);
  return d.add("pad", operands,
               fmt::format("before: {}, after: {}, mode: {}", before, after, mode));
}

Ref lookup(Draft& d) {
  const Ref x = d.anything(1, 4);
  const int64_t axis = d.axis(x.rank());
  if (d.one_in(6)) {
    const Ref best = d.add("argmax", {x}, axis_option(axis));
    return d.add("gather", {x, best}, axis_option(axis));
  }
  Shape shape(d.between(0, 2));
  for (Dim& size : shape) size = d.size(17);
  return d.add("gather", {x, indices(d, shape, x.size(axis))}, axis_option(axis));
}

Ref count(Draft& d) {
  const Ref x = d.anything(1);
  const Dim& size = x.size(-1);
  const Ref positions = d.one_in(3) ? d.add("size_value", {}, fmt::format("size: '{} + 1'", size))
                                    : d.add("iota", {}, fmt::format("count: '{}'", size));
  const Ref cast = d.add("cast", {positions}, fmt::format("type: {}", x.dtype()));
  return d.add(d.any_of({"add", "mul", "less"}), {x, cast});
}

}  // namespace

Ref indices(Draft& d, const Shape& shape, const Dim& size) {
  const int64_t least = d.sizes_of(size).min;
  if (least == 0) fail("no index is in range");
  return d.source(shape, d.one_in(3) ? DType::i32 : DType::i64,
                  test::integers(d.one_in(2) ? -least : 0, least - 1));
}

std::vector<Move> shape_moves() {
  return {regroup, regroup, reorder, reorder, cut, cut, stretch, join, margins, lookup, count};
}

}  // namespace ingot::fuzz
