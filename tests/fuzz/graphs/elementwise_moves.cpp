#include "tests/fuzz/graphs/moves.h"

namespace ingot::fuzz {
namespace {

Ref numbers(Draft& d) {
  const Ref x = d.anything();
  return x.dtype() == DType::boolean ? d.add("cast", {x}, "type: i32") : x;
}

Operand second_operand(Draft& d, const Ref& x) {
  if (!d.one_in(4)) return partner(d, x, x.dtype());
  for (const Dim& size : x.shape()) {
    if (const auto symbol = size.symbol_name(); symbol && d.one_in(3)) return *symbol;
  }
  return is_float(x.dtype()) ? d.any_of({0.0, 1.0, -1.0, 0.5, 2.0, -3.25, 0.1})
                             : static_cast<double>(d.between(-3, 3));
}

Ref unary(Draft& d) {
  const Ref x = numbers(d);
  if (!is_float(x.dtype())) return d.add(d.any_of({"neg", "abs", "sign", "relu"}), {x});
  if (d.one_in(2)) return activation(d, x);
  if (d.one_in(3))
    return d.add(d.any_of({"sqrt", "log", "log1p"}), {d.one_in(5) ? x : d.add("abs", {x})});
  return d.add(d.any_of({"neg", "abs", "sign", "floor", "ceil", "round", "exp", "expm1", "erf",
                         "sin", "cos", "is_nan", "is_inf"}),
               {x});
}

Ref binary(Draft& d) {
  const Ref x = numbers(d);
  std::vector<Operand> operands{x, second_operand(d, x)};
  if (d.one_in(3)) std::swap(operands[0], operands[1]);
  return d.add(d.any_of({"add", "add", "add", "sub", "sub", "mul", "mul", "mul", "div", "maximum",
                         "minimum", "mod", "fmod"}),
               operands);
}

Ref power(Draft& d) {
  const Ref x = numbers(d);
  if (!is_float(x.dtype())) return d.add("pow", {x, static_cast<double>(d.between(0, 3))});
  if (d.one_in(4)) return d.add("pow", {d.add("abs", {x}), partner(d, x, x.dtype())});
  return d.add("pow", {x, d.any_of({2.0, 3.0, 1.0, 0.0, 0.5, -0.5, -1.0, 1.5})});
}

Ref comparison(Draft& d) {
  const Ref x = numbers(d);
  Ref holds = d.add(d.any_of({"equal", "less", "less_equal", "greater", "greater_equal"}),
                    {x, second_operand(d, x)});
  if (d.one_in(3)) return holds;
  if (d.one_in(4)) return d.add("logical_not", {holds});
  if (!d.one_in(3)) return d.add("where", {holds, x, second_operand(d, x)});
  return d.add(d.any_of({"logical_and", "logical_or", "logical_xor"}),
               {holds, partner(d, holds, DType::boolean)});
}

Ref choice(Draft& d) {
  const Ref x = numbers(d);
  if (d.one_in(3)) return d.add("clamp", {x, -1.0, second_operand(d, x)});
  return d.add("where", {partner(d, x, DType::boolean), second_operand(d, x), x});
}

Ref conversion(Draft& d) {
  const DType dtype = d.any_of(
      {DType::f32, d.float_type(), d.float_type(), DType::i64, DType::i32, DType::boolean});
  return d.add("cast", {d.anything()}, fmt::format("type: {}", dtype));
}

}  // namespace

Ref partner(Draft& d, const Ref& x, DType dtype) {
  const auto fits = [&](Value y) {
    const Validity validity = Validity().require_broadcast(x.shape(), y.shape(), "");
    return y.dtype() == dtype && (y != x || d.one_in(4)) && validity && validity.checks().empty();
  };
  if (const std::optional<Ref> old = d.one_in(2) ? d.find(fits) : std::nullopt) return *old;
  Shape shape =
      dims_between(x.shape(), d.one_in(2) ? 0 : static_cast<int>(d.between(0, x.rank())), x.rank());
  for (Dim& size : shape) {
    if (size == 1 && d.one_in(3))
      size = d.size(9);
    else if (d.one_in(4))
      size = 1;
    else if (!size.is_static() && (!size.symbol_name() || d.one_in(8)))
      size = d.twin(size, true);
  }
  if (d.one_in(10)) shape.insert(shape.begin(), d.size(3));
  return d.source(shape, dtype);
}

Ref activation(Draft& d, const Ref& x) {
  return d.add(d.any_of({"relu", "relu", "gelu", "tanh", "sigmoid", "silu", "softplus", "elu",
                         "leaky_relu"}),
               {x});
}

std::vector<Move> elementwise_moves() {
  return {unary, unary, binary, binary, binary, binary, power, comparison, choice, conversion};
}

}  // namespace ingot::fuzz
