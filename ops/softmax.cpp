#include "ops/softmax.h"

#include <cmath>

#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/rows.h"

namespace ingot {
namespace {

Value add_softmax(Value x, int64_t axis, bool logarithmic) {
  if (normalize_axis(axis, x.rank()) == x.rank() - 1 && x.dtype() != DType::f64)
    return x.graph().add(Softmax{logarithmic}, {x});
  // Reductions read the other axes in memory order, which a kernel over rows would not.
  x.graph().require(takes_rows_of_floats(std::vector{x.type()}));
  const Value wide = as_real(x), shifted = wide - amax(wide, {axis}, true);
  const Value powers = exp(shifted), total = sum(powers, {axis}, true);
  return cast(logarithmic ? shifted - log(total) : powers / total, x.dtype());
}

}  // namespace

Validity Softmax::validate(Operands in) { return takes_rows_of_floats(in); }

DimMap Softmax::extract_dims(Operands in) { return row_dims(in); }

Tensor Softmax::evaluate(Tensors in) const {
  return transform_rows(in[0], [&](std::span<double> row) {
    const double largest = std::ranges::max(row);
    double total = 0;
    for (const double x : row) total += std::exp(x - largest);
    for (double& x : row)
      x = logarithmic ? x - largest - std::log(total) : std::exp(x - largest) / total;
  });
}

Value softmax(Value x, int64_t axis) { return add_softmax(x, axis, false); }
Value log_softmax(Value x, int64_t axis) { return add_softmax(x, axis, true); }

}  // namespace ingot
