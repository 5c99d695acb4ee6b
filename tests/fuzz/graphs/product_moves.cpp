#include <cmath>

#include "tests/fuzz/graphs/moves.h"

namespace ingot::fuzz {
namespace {

/// A size that an input can have.
Dim plain(Draft& d, const Dim& size) {
  return size.is_static() || (size.symbol_name() && !d.one_in(8)) ? size : d.twin(size, false);
}

Ref matrix_product(Draft& d) {
  const Ref x = d.one_in(10) ? d.anything(1) : d.floats(1);
  if (x.rank() > 1 && d.one_in(6)) return d.add("matmul", {x, d.add("transpose", {x})});
  const Dim k = plain(d, x.size(-1));
  if (d.one_in(8)) return d.add("matmul", {x, factor(d, {k}, x.dtype(), k)});
  Shape shape{k, d.size(256)};
  for (int axis = d.one_in(3) ? x.rank() - 3 : -1; axis >= 0 && !d.one_in(4); --axis)
    shape.insert(shape.begin(), d.one_in(3) ? 1 : plain(d, x.size(axis)));
  if (x.rank() == 1 || !d.one_in(6)) return d.add("matmul", {x, factor(d, shape, x.dtype(), k)});
  const Dim rows = plain(d, x.size(-2));
  return d.add("matmul", {factor(d, {d.size(64), rows}, x.dtype(), rows), x});
}

Ref product_in_layout(Draft& d) {
  const Ref a = d.floats(2);
  const std::string layout = d.any_of({"rrr", "rcr", "crr", "ccr"});
  const Dim k = plain(d, a.size(layout[0] == 'r' ? -1 : -2)), n = d.size(256);
  const Ref b = factor(d, layout[1] == 'r' ? Shape{k, n} : Shape{n, k}, a.dtype(), k);
  if (d.one_in(3)) return d.add("gemm", {a, b}, "layout: " + layout);
  const Dim m = plain(d, a.size(layout[0] == 'r' ? -2 : -1));
  const Ref bias = d.source(d.any_of<Shape>({{n}, {n}, {m, n}, {m, 1}, {}}), a.dtype());
  return d.add("addmm", {bias, a, b},
               fmt::format("layout: {}, alpha: {}, beta: {}", layout,
                           d.any_of({1.0, 1.0, 0.5, -2.0}), d.any_of({1.0, 1.0, 0.0, 1.5})));
}

Ref narrow_product(Draft& d) {
  const Ref x =
      d.one_in(2) ? d.floats(2) : d.input({d.size(5000), d.between(1, 16)}, d.float_type());
  return d.add("gemm_rrr_small_nk",
               {x, factor(d, {x.size(-1), d.between(1, 8)}, x.dtype(), x.size(-1))});
}

Ref inner_product(Draft& d) {
  const Ref x = d.add("flatten", {d.floats(1)});
  return d.add("dot",
               {x, d.one_in(4) ? x : factor(d, {plain(d, x.size(0))}, x.dtype(), x.size(0))});
}

Ref attention_op(Draft& d) {
  const DType dtype = d.float_type();
  const int64_t groups = d.between(1, 3), depth = d.static_size(130);
  const Dim batch = d.size(3), keys = d.size(200);
  const Ref q =
      d.one_in(4)
          ? d.floats(4, 4)
          : d.input({batch, groups * d.between(1, 2), d.one_in(2) ? keys : d.size(130), depth},
                    dtype);
  const Shape front{plain(d, q.size(0)), d.one_in(2) ? plain(d, q.size(1)) : groups, keys};
  std::vector<Operand> operands{
      q, d.source(joined(front, {q.size(-1)}), q.dtype()),
      d.source(joined(front, {d.one_in(4) ? d.static_size(64) : q.size(-1)}), q.dtype())};
  if (d.one_in(2)) {
    const auto mask = d.any_of<Shape>({{front[0], 1, 1, keys}, {plain(d, q.size(2)), keys}});
    operands.emplace_back(d.source(mask, d.one_in(2) ? DType::boolean : q.dtype()));
  }
  return d.add("attention", operands,
               fmt::format("causal: {}{}", d.one_in(3), d.one_in(3) ? ", scale: 0.2" : ""));
}

Ref convolution_op(Draft& d) { return convolution(d, image(d)); }

}  // namespace

Ref factor(Draft& d, const Shape& shape, DType dtype, const Dim& depth) {
  if (!is_float(dtype)) return d.source(shape, dtype);
  return d.source(shape, dtype, test::normal(0, 1 / std::sqrt(d.sizes_of(depth).max + 1)));
}

Ref image(Draft& d) {
  const auto fits = [](Value x) {
    return is_float(x.dtype()) && x.rank() >= 3 && x.size(1).is_static();
  };
  if (const std::optional<Ref> old = d.one_in(3) ? std::nullopt : d.find(fits)) return *old;
  Shape shape{d.size(3), d.static_size(96)};
  for (int more = d.any_of({1, 2, 2, 2, 2, 3}); more > 0; --more) shape.push_back(d.size(33));
  return d.input(shape, d.float_type());
}

Ref convolution(Draft& d, const Ref& x) {
  const int64_t channels = x.size(1).value(), groups = d.any_of<int64_t>({1, 1, 1, 1, 2, channels});
  if (channels == 0) fail("there are no channels");
  const bool is_plain = d.one_in(2);  // As in most networks.
  Shape shape{groups * d.static_size(groups > 2 ? 2 : 96), channels / groups};
  Extents stride, dilation, padding;
  for (int axis = 2, taps = d.any_of({1, 3, 3}); axis < x.rank(); ++axis) {
    shape.emplace_back(is_plain ? taps : d.between(1, 5));
    stride.push_back(is_plain ? 1 : d.between(1, 3));
    dilation.push_back(!is_plain && d.one_in(4) ? 2 : 1);
    padding.push_back(is_plain ? taps / 2 : d.between(0, 2));
  }
  for (int axis = is_plain || d.one_in(2) ? x.rank() : 2; axis < x.rank(); ++axis)
    padding.push_back(d.between(0, 2));
  std::vector<Operand> operands{
      x, factor(d, shape, x.dtype(), element_count(std::span(shape).subspan(1)))};
  if (d.one_in(2)) operands.emplace_back(d.source({shape[0]}, x.dtype()));
  return d.add("conv", operands,
               fmt::format("stride: {}, dilation: {}, padding: {}, groups: {}", stride, dilation,
                           padding, groups));
}

std::vector<Move> product_moves() {
  return {matrix_product, matrix_product, product_in_layout, product_in_layout, narrow_product,
          inner_product,  attention_op,   convolution_op,    convolution_op};
}

}  // namespace ingot::fuzz
