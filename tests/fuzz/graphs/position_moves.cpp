#include "tests/fuzz/graphs/moves.h"

namespace ingot::fuzz {
namespace {

Ref resized(Draft& d) {
  const Ref x = image(d);
  Shape sizes;
  for (int axis = 2; axis < x.rank(); ++axis) {
    if (d.sizes_of(x.size(axis)).min == 0) fail("there is nothing to sample");
    sizes.push_back(d.one_in(2) ? x.size(axis) * d.between(1, 3) : d.between(1, 19));
  }
  const std::string mode = d.any_of({"nearest", "nearest", "linear", "cubic"});
  const bool is_smooth = mode != "nearest";
  return d.add(
      "resize", {x},
      fmt::format("sizes: {}, mode: {}, align_corners: {}, antialias: {}", sizes_text(sizes), mode,
                  is_smooth && d.one_in(3), is_smooth && d.one_in(4)));
}

Ref sampled(Draft& d) {
  const Shape points{d.size(3), d.size(9), d.static_size(9), 2};
  const Ref x = activation(
      d, d.input({points[0], d.static_size(33), d.between(1, 9), d.between(1, 9)}, d.float_type()));
  return d.add("grid_sample", {x, d.input(points, DType::f32, test::uniform(-1.5, 1.5))},
               fmt::format("mode: {}, padding: {}, align_corners: {}",
                           d.any_of({"nearest", "linear", "cubic"}),
                           d.any_of({"zeros", "border", "reflection"}), d.one_in(2)));
}

Ref spread(Draft& d) {
  const Ref x = image(d);
  const int64_t groups = d.any_of<int64_t>({1, 1, 2, x.size(1).value()}), stride = d.between(1, 3);
  Shape shape{x.size(1), d.static_size(groups > 2 ? 2 : 33)};
  while (std::ssize(shape) < x.rank()) shape.emplace_back(d.between(1, 4));
  std::vector<Operand> operands{x, factor(d, shape, x.dtype(), x.size(1))};
  if (d.one_in(2)) operands.emplace_back(d.source({shape[1] * groups}, x.dtype()));
  return d.add(
      "conv_transpose", operands,
      fmt::format("stride: {}, padding: {}, dilation: {}, groups: {}, output_padding: {}", stride,
                  d.between(0, 2), d.any_of({1, 1, 2}), groups, d.between(0, stride - 1)));
}

Ref ranked(Draft& d) {
  const Ref x = d.anything(1, 4);
  const int64_t axis = d.axis(x.rank());
  return d.add("top_k", {x},
               fmt::format("k: 'min({}, {})', axis: {}, largest: {}", d.between(0, 9), x.size(axis),
                           axis, d.one_in(2)));
}

/// Which of two updates of an element stays is not defined on a GPU, so there is one to a line.
Ref scattered(Draft& d) {
  const Ref x = d.anything(1, 3);
  const int axis = normalize_axis(d.axis(x.rank()), x.rank());
  const std::string combine = d.any_of({"replace", "add", "max", "min"});
  Shape shape = x.shape();
  shape[axis] = combine == "replace" ? 1 : d.size(9);
  return d.add("scatter", {x, indices(d, shape, x.size(axis)), d.source(shape, x.dtype())},
               fmt::format("axis: {}, combine: {}", axis, combine));
}

Ref suppressed(Draft& d) {
  const Dim batch = d.size(3), count = d.size(65);
  const Ref kept = d.add("non_max_suppression",
                         {d.input({batch, count, 4}, DType::f32),
                          d.input({batch, d.between(1, 3), count}, DType::f32), 0.25, 0.0},
                         fmt::format("most_per_class: {}", d.between(1, 20)));
  return d.add("sum", {kept}, "axes: 0");
}

Ref recurred(Draft& d) {
  const auto [op, gates] =
      d.any_of<std::pair<std::string, int>>({{"rnn", 1}, {"gru", 3}, {"lstm", 4}});
  const Ref x = d.floats(3, 3);
  if (d.sizes_of(x.size(0)).max > 40) fail("too long");
  const Dim size = d.static_size(33), rows = size * gates;
  std::vector<Operand> operands{x, factor(d, {rows, x.size(2)}, x.dtype(), x.size(2)),
                                factor(d, {rows, size}, x.dtype(), size * 4)};
  if (d.one_in(2))
    operands.insert(operands.end(), {d.source({rows}, x.dtype()), d.source({rows}, x.dtype()),
                                     d.source({x.size(1), size}, x.dtype())});
  return d.add(op, operands, fmt::format("backward: {}", d.one_in(2)));
}

Ref bits(Draft& d) {
  const Ref x = d.input(d.shape(2), d.any_of({DType::i64, DType::i32}), test::integers(-99, 99));
  return d.add(d.any_of({"bit_and", "bit_or", "bit_xor", "shift_left", "shift_right"}),
               {x, d.source(x.shape(), x.dtype(), test::integers(-2, 66))});
}

Ref angle(Draft& d) { return d.add("atan", {d.floats()}); }

}  // namespace

std::vector<Move> position_moves() {
  return {resized, sampled, spread, ranked, scattered, suppressed, recurred, bits, angle};
}

}  // namespace ingot::fuzz
