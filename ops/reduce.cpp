#include "ops/reduce.h"

#include <array>
#include <limits>
#include <numeric>

#include "ops/elementwise.h"

namespace ingot {
namespace {

using Kind = Reduce::Kind;

Fn combining_function(Kind kind) {
  switch (kind) {
    case Kind::prod: return Fn::mul;
    case Kind::max: return Fn::maximum;
    case Kind::min: return Fn::minimum;
    default: return Fn::add;
  }
}

/// The result over no elements.
Tensor neutral_element(Kind kind, DType dtype) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double value = kind == Kind::prod ? 1 : 0;
  if (kind == Kind::max) value = -infinity;
  if (kind == Kind::min) value = infinity;
  return Tensor::of({}, std::vector{value}).cast(dtype);  // Integers saturate.
}

template <class T>
Tensor fold_rows(const Tensor& rows, const Tensor& neutral, T (*combine)(T, T)) {
  const int64_t length = rows.shape()[1];
  const T first = neutral.to_vector<T>().front();
  Tensor result(rows.dtype(), {rows.shape()[0]});
  for (auto row = rows.values<T>().begin(); T & folded : result.values<T>()) {
    folded = std::accumulate(row, row + length, first, combine);
    row += length;
  }
  return result;
}

}  // namespace

std::string to_string(Kind kind) {
  constexpr std::array names{"sum", "mean", "prod", "max", "min"};
  return names.at(static_cast<size_t>(kind));
}

std::string Reduce::attributes() const {
  return fmt::format("{} {}", to_string(kind), to_string(over));
}

Validity Reduce::validate(Operands in) const {
  Validity validity = over.validate(in);
  if (!validity) return validity;
  return validity
      .require(in[0].dtype != DType::boolean, "{} takes numbers, not {}", to_string(kind), in[0])
      .require(kind != Kind::mean || is_float(in[0].dtype),
               "mean takes floats, not {}; give it a float result type", in[0]);
}

Tensor Reduce::evaluate(Tensors in) const {
  const Tensor rows = over.as_rows(in[0]), neutral = neutral_element(kind, in[0].dtype());
  const ScalarFunction& combine = describe(combining_function(kind));
  Tensor result = is_float(rows.dtype())
                      ? fold_rows(rows, neutral, combine.real)
                      : fold_rows(rows, neutral, combine.integer).cast(in[0].dtype());
  if (kind == Kind::mean) {
    for (double& total : result.values<double>()) total /= static_cast<double>(rows.shape()[1]);
  }
  return result.reshaped(ingot::evaluate(over.result_shape(in[0].type().shape), {}));
}

Value reduce(Kind kind, Value x, std::vector<int64_t> axes, bool keepdim,
             std::optional<DType> dtype) {
  if (axes.empty()) std::ranges::copy(axis_range(0, x.rank()), std::back_inserter(axes));
  const DType result = dtype.value_or(x.dtype());
  if (x.dtype() == DType::boolean && (kind == Kind::max || kind == Kind::min)) {
    // The clamp makes the result over no elements false for max, and true for min.
    return cast(cast(relu(reduce(kind, cast(x, DType::i32), axes, keepdim)), DType::boolean),
                result);
  }
  Reduce op{kind, ReducedAxes::of(axes, x.rank(), keepdim)};
  if (computed_type(x.dtype()) != DType::f32 || computed_type(result) != DType::f32) {
    const Value terms = cast(x, result);
    return cast(x.graph().add(op, {is_narrow_integer(result) ? widened(terms) : terms}), result);
  }
  // Floats are summed in f32 anyway, so only the store changes.
  if (result != x.dtype()) op.epilogue = ScalarProgram::identity(result);
  return x.graph().add(op, {x});
}

Value sum(Value x, const std::vector<int64_t>& axes, bool keepdim, std::optional<DType> dtype) {
  return reduce(Reduce::Kind::sum, x, axes, keepdim, dtype);
}

Value mean(Value x, const std::vector<int64_t>& axes, bool keepdim, std::optional<DType> dtype) {
  return reduce(Reduce::Kind::mean, x, axes, keepdim, dtype);
}

Value prod(Value x, const std::vector<int64_t>& axes, bool keepdim) {
  return reduce(Reduce::Kind::prod, x, axes, keepdim);
}

Value amax(Value x, const std::vector<int64_t>& axes, bool keepdim) {
  return reduce(Reduce::Kind::max, x, axes, keepdim);
}

Value amin(Value x, const std::vector<int64_t>& axes, bool keepdim) {
  return reduce(Reduce::Kind::min, x, axes, keepdim);
}

Value global_avg_pool(Value x) {
  if (x.rank() < 3) fail("global_avg_pool takes [batch, channels, ...], not {}", x.shape());
  const Axes axes = axis_range(2, x.rank());
  return mean(x, {axes.begin(), axes.end()}, true);
}

}  // namespace ingot
