#include "ops/integer_product.h"

#include <algorithm>

#include "ops/constants.h"
#include "ops/ops.h"
#include "ops/patches.h"
#include "ops/positions.h"

namespace ingot {
namespace {

std::vector<Type> as_floats(Operands in) {
  return {{DType::f32, in[0].shape}, {DType::f32, in[1].shape}};
}

/// Whether no partial sum can leave the integers that an f32 holds.
bool is_exact_in_f32(Value weights) {
  const Recipe all = recipe_of(weights);
  const int64_t outputs = all.shape().front(), terms = all.size() / outputs;
  constexpr int64_t limit = (1 << 24) / UINT8_MAX;
  if (terms * -INT8_MIN <= limit) return true;
  if (is_replaceable(all, weights.graph())) return false;
  const Recipe sizes = Recipe::call(Fn::abs, {all.reshaped({outputs, terms}).cast(DType::f32)});
  const Recipe sums(Recipe::Fold{Reduce::Kind::sum}, DType::f64, {outputs}, {sizes});
  return std::ranges::max(sums.evaluate().to_vector<double>()) <= limit;
}

}  // namespace

Op IntegerProduct::in_floats() const {
  return window ? Op(Conv{*window, groups}) : Op(Gemm{Layout::rcr});
}

Validity IntegerProduct::validate(Operands in) const {
  Validity validity = takes_operands(in, 3);
  if (!validity) return validity;
  validity.require(is_byte(in[0].dtype) && in[1].dtype == DType::i8 && in[2].dtype == in[0].dtype,
                   "takes bytes, i8 weights and a zero of the bytes' type, not {}, {} and {}",
                   in[0], in[1], in[2]);
  if (validity) validity = in_floats().validate(as_floats(in));
  if (!validity) return validity;
  Shape zeros = in[0].shape;
  std::fill(window ? zeros.begin() + 1 : zeros.end() - 1, zeros.end(), 1);
  return validity.require(window || in[1].rank() == 2, "the weights {} are no matrix", in[1])
      .require_broadcast_to(in[2].shape, zeros, "the zero point");
}

Type IntegerProduct::infer(Operands in) const {
  return {DType::i32, in_floats().infer(as_floats(in)).shape};
}

Tensor IntegerProduct::evaluate(Tensors in) const {
  Tensor centred = in[0].cast(DType::f64);
  const Tensor zeros = in[2].cast(DType::f64).broadcast_to(centred.shape());
  std::ranges::transform(centred.values<double>(), zeros.values<double>(),
                         centred.values<double>().begin(), std::minus());
  return in_floats()
      .evaluate({std::vector{centred, in[1]}, in.sizes})
      .cast(DType::i64)
      .cast(DType::i32);
}

Value integer_product(const IntegerProduct& op, Value a, Value a_zero, Value weights,
                      Value weight_zeros) {
  Graph& graph = a.graph();
  const int64_t shift = weights.dtype() == DType::u8 ? -INT8_MIN : 0;
  if (shift != 0) weights = cast(widened(weights) - shift, DType::i8);
  const Value sums = graph.add(op, {a, weights, a_zero});
  const Value zeros = flatten(cast(weight_zeros, DType::i32)) - shift;
  if (const std::optional<Tensor> known = peek(zeros, weights.size(0).value());
      known && std::ranges::count(known->values<int32_t>(), 0) == known->size()) {
    fix_weights_behind(zeros);
    return sums;
  }
  // What the zeros take away is a product with ones, which all outputs of a group share.
  Extents shape = evaluate(weights.shape(), {});
  if (op.groups == 1) shape.front() = 1;
  const Tensor ones = Tensor::of<int8_t>({}, {1}).broadcast_to(shape);
  return sums - graph.add(op, {a, graph.constant(ones), a_zero}) * zeros;
}

Value without_integer_kernel(Value node) {
  const IntegerProduct& op = *node.as<IntegerProduct>();
  const Value weights = node.operand(1), a = widened(node.operand(0)) - widened(node.operand(2));
  if (weights.is_constant() && is_exact_in_f32(weights)) {
    return cast(node.graph().add(op.in_floats(), {cast(a, DType::f32), cast(weights, DType::f32)}),
                DType::i32);
  }
  if (!op.window) return matmul(a, transpose(widened(weights)));
  return to_channels_last(conv_of_patches(to_channels_first(a), to_channels_first(widened(weights)),
                                          *op.window, op.groups));
}

}  // namespace ingot
