#include "ops/gemm.h"

#include "ops/elementwise.h"
#include "ops/multiply_matrices.h"
#include "ops/plain_gemm.h"
#include "ops/reduce.h"
#include "ops/reshape.h"

namespace ingot {
namespace {

/// Where an operand's rows and columns are, as the product sees them.
struct MatrixAxes {
  MatrixAxes(const Shape& shape, bool column_major)
      : leading(static_cast<int>(shape.size()) - 2),
        rows(leading + (column_major ? 1 : 0)),
        columns(leading + (column_major ? 0 : 1)) {}

  int leading, rows, columns;
};

Shape batch_dims(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

}  // namespace

std::string to_string(Layout layout) {
  return {a_is_column_major(layout) ? 'c' : 'r', b_is_column_major(layout) ? 'c' : 'r', 'r'};
}

Validity takes_floats_of_one_type(Operands in, size_t count) {
  Validity validity = takes_operands(in, count);
  for (const Type& operand : in) {
    validity
        .require(computed_type(operand.dtype) == DType::f32, "takes floats{}, not {}",
                 is_float(operand.dtype) ? " of at most 32 bits" : "", operand)
        .require(operand.dtype == in[0].dtype,
                 "the operands differ in type: {} and {}; cast one of them", in[0], operand);
  }
  return validity;
}

Validity takes_factors(Operands in, bool widens_weights) {
  if (!widens_weights || in.size() != 2) return takes_floats_of_one_type(in, 2);
  return Validity().require(in[0].dtype == DType::f32 && size_of(in[1].dtype) <= 2,
                            "takes f32 and narrow weights, not {} and {}", in[0], in[1]);
}

std::vector<int64_t> matrix_numbers(const Extents& operand, const Extents& product) {
  Tensor numbers(DType::i64, {operand.begin(), operand.end() - 2});
  for (int64_t next = 0; int64_t& number : numbers.values<int64_t>()) number = next++;
  return numbers.broadcast_to({product.begin(), product.end() - 2}).to_vector<int64_t>();
}

Validity Gemm::is_valid_shape(const Shape& a, const Shape& b, Layout layout) {
  Validity validity;
  validity.require(a.size() >= 2 && b.size() >= 2,
                   "A and B need two dimensions or more: A is {}, B is {}", a, b);
  if (!validity) return validity;
  const bool a_turned = a_is_column_major(layout), b_turned = b_is_column_major(layout);
  return validity
      .require_any({equals(a[MatrixAxes(a, a_turned).columns], b[MatrixAxes(b, b_turned).rows])},
                   "inner dimensions differ: A is {}{}, B is {}{}", a,
                   a_turned ? " transposed" : "", b, b_turned ? " transposed" : "")
      .require_broadcast(batch_dims(a), batch_dims(b), "the batch dimensions of A and B");
}

Validity Gemm::validate(Operands in) const {
  const Validity validity = takes_factors(in, widens_weights);
  return validity ? is_valid_shape(in[0].shape, in[1].shape, layout) : validity;
}

Type Gemm::infer(Operands in) const {
  const Shape &a = in[0].shape, &b = in[1].shape;
  const Dim& m = a[MatrixAxes(a, a_is_column_major(layout)).rows];
  const Dim& n = b[MatrixAxes(b, b_is_column_major(layout)).columns];
  return {in[0].dtype, joined(broadcast_shape(batch_dims(a), batch_dims(b)), {m, n})};
}

DimMap Gemm::extract_dims(Operands in) const {
  const MatrixAxes a(in[0].shape, a_is_column_major(layout)),
      b(in[1].shape, b_is_column_major(layout));
  DimMap map;
  Axes m_axes{a.rows};
  if (b.leading == 0) {
    m_axes = other_axes({a.columns}, in[0].rank());
  } else {
    map.dims.push_back({"batch",
                        element_count(batch_dims(infer(in).shape)),
                        {{0, axis_range(0, a.leading)}, {1, axis_range(0, b.leading)}}});
  }
  return map.add("M", in, {{0, m_axes}})
      .add("N", in, {{1, {b.columns}}})
      .add("K", in, {{1, {b.rows}}, {0, {a.columns}}});
}

Tensor Gemm::evaluate(Tensors in) const {
  const std::vector types{in[0].type(), in[1].type()};
  const Shape shape = infer(types).shape;
  Tensor result(DType::f64, ingot::evaluate(shape, {}));
  const int64_t m = shape[shape.size() - 2].value(), n = shape.back().value();
  const int64_t k = extract_dims(types)["K"].size.value();
  if (result.size() == 0 || k == 0) return result;

  const std::vector<int64_t> from_a = matrix_numbers(in[0].shape(), result.shape()),
                             from_b = matrix_numbers(in[1].shape(), result.shape());
  const Tensor a = in[0].cast(DType::f64), b = in[1].cast(DType::f64);
  for (int64_t i = 0; i < std::ssize(from_a); ++i) {
    multiply_matrices(&a.values<double>()[from_a[i] * m * k],
                      &b.values<double>()[from_b[i] * k * n], &result.values<double>()[i * m * n],
                      m, n, k, layout);
  }
  return result;
}

Value gemm(Value a, Value b, Layout layout) { return a.graph().add(Gemm{layout}, {a, b}); }

Value matmul(Value a, Value b) {
  if (a.rank() == 0 || b.rank() == 0)
    fail("matmul takes no scalars: A is {}, B is {}", a.shape(), b.shape());
  if (b.rank() == 1) return squeeze(matmul(a, unsqueeze(b, 1)), -1);
  if (a.rank() == 1) return squeeze(matmul(unsqueeze(a, 0), b), -2);
  if (a.dtype() == DType::f64) return a.graph().add(PlainGemm{}, {a, b});
  if (!is_integer(a.dtype())) return gemm(a, b);
  if (is_narrow_integer(a.dtype()) && a.dtype() == b.dtype())
    return cast(matmul(widened(a), widened(b)), a.dtype());
  // Models compute sizes with tiny products, and importers can follow sizes through a sum.
  constexpr int64_t tiny = 16;
  const auto is_tiny = [](Value x) {
    return is_static(x.shape()) && element_count(x.shape()).value() <= tiny;
  };
  if (!is_tiny(a) || !is_tiny(b)) return a.graph().add(PlainGemm{}, {a, b});
  a.graph().require(Gemm::is_valid_shape(a.shape(), b.shape(), Layout::rrr));
  return sum(unsqueeze(a, -1) * unsqueeze(b, -3), {-2});
}

}  // namespace ingot
