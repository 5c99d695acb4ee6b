#include "ops/norm.h"

#include <cmath>
#include <numeric>

#include "ops/elementwise.h"
#include "ops/reshape.h"
#include "ops/rows.h"

namespace ingot {
namespace {

/// A scale or a bias, which must not grow `x`.
Value parameter_for(Value x, Value parameter, std::string_view what) {
  x.graph().require(
      Validity()
          .require(is_float(parameter.dtype()), "{} must be floats, not {}", what, parameter.type())
          .require_broadcast_to(parameter.shape(), x.shape(), what));
  return cast(parameter, x.dtype());
}

Value scaled_and_shifted(Value x, std::optional<Value> scale, std::optional<Value> bias) {
  if (scale) x = x * parameter_for(x, *scale, "the scale");
  return bias ? x + parameter_for(x, *bias, "the bias") : x;
}

}  // namespace

std::string Norm::attributes() const {
  return fmt::format("{} epsilon={}", kind == Kind::layer ? "layer" : "rms", epsilon);
}

Validity Norm::validate(Operands in) { return takes_rows_of_floats(in); }

DimMap Norm::extract_dims(Operands in) { return row_dims(in); }

Tensor Norm::evaluate(Tensors in) const {
  return transform_rows(in[0], [&](std::span<double> row) {
    const auto length = static_cast<double>(row.size());
    const double mean =
        kind == Kind::layer ? std::accumulate(row.begin(), row.end(), 0.0) / length : 0;
    double squares = 0;
    for (const double x : row) squares += (x - mean) * (x - mean);
    for (double& x : row) x = (x - mean) / std::sqrt(squares / length + epsilon);
  });
}

Value normalize(Norm::Kind kind, Value x, double epsilon, int64_t first_axis) {
  if (x.dtype() == DType::f64) {
    const Value rows = flatten(x, first_axis);
    const Value centred = kind == Norm::Kind::layer ? rows - mean(rows, {-1}, true) : rows;
    return reshape(centred / sqrt(mean(centred * centred, {-1}, true) + epsilon), x.shape());
  }
  Norm op{kind, epsilon};
  if (x.dtype() != DType::f32) op.epilogue = ScalarProgram::identity(DType::f32);
  return reshape(x.graph().add(op, {flatten(x, first_axis)}), x.shape());
}

Value layer_norm(Value x, std::optional<Value> scale, std::optional<Value> bias, double epsilon,
                 int64_t first_axis) {
  return cast(scaled_and_shifted(normalize(Norm::Kind::layer, x, epsilon, first_axis), scale, bias),
              x.dtype());
}

Value rms_norm(Value x, std::optional<Value> scale, double epsilon, int64_t first_axis) {
  return cast(scaled_and_shifted(normalize(Norm::Kind::rms, x, epsilon, first_axis), scale, {}),
              x.dtype());
}

}  // namespace ingot
