#include "ops/arg_reduce.h"

#include <cmath>

#include "ops/elementwise.h"
#include "ops/reshape.h"

namespace ingot {
namespace {

template <class T>
int64_t best_position(std::span<const T> row, const ArgReduce& op) {
  const auto beats = [&](T a, T b) {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(b);
    return op.kind == ArgReduce::Kind::max ? a > b : a < b;
  };
  int64_t best = 0;
  for (int64_t i = 1; i < std::ssize(row); ++i) {
    if (op.last_wins ? !beats(row[best], row[i]) : beats(row[i], row[best])) best = i;
  }
  return best;
}

}  // namespace

std::string ArgReduce::attributes() const {
  return fmt::format("{} {}{}", kind == Kind::max ? "max" : "min", to_string(over),
                     last_wins ? " last_wins" : "");
}

Validity ArgReduce::validate(Operands in) const {
  Validity validity = over.validate(in);
  validity.require(over.axes.size() == 1, "takes one axis, not {}", over.axes);
  if (!validity) return validity;
  const int axis = over.axes.front();
  return validity.require(in[0].dtype != DType::boolean, "takes numbers, not {}", in[0])
      .require_any({at_most(1, in[0].shape[axis])},
                   "axis {} of {} is empty, so it has no {} element", axis, in[0].shape,
                   kind == Kind::max ? "largest" : "smallest");
}

Tensor ArgReduce::evaluate(Tensors in) const {
  const Tensor rows = over.as_rows(in[0]);
  const int64_t length = rows.shape()[1];
  Tensor result(DType::i64, ingot::evaluate(over.result_shape(in[0].type().shape), {}));
  for (int64_t begin = 0; int64_t& position : result.values<int64_t>()) {
    position = is_float(rows.dtype())
                   ? best_position(rows.values<double>().subspan(begin, length), *this)
                   : best_position(rows.values<int64_t>().subspan(begin, length), *this);
    begin += length;
  }
  return result;
}

Value arg_reduce(ArgReduce::Kind kind, Value x, std::optional<int64_t> axis, bool keepdim,
                 bool last_wins) {
  if (!axis)
    return reshape(arg_reduce(kind, flatten(x), 0, false, last_wins),
                   Shape(keepdim ? x.rank() : 0, 1));
  if (is_narrow_integer(x.dtype())) x = widened(x);
  if (x.dtype() == DType::f64) {
    const Value best =
        kind == ArgReduce::Kind::max ? amax(x, {*axis}, true) : amin(x, {*axis}, true);
    return argmax(cast(logical_or(equal(x, best), is_nan(x)), DType::i32), axis, keepdim,
                  last_wins);
  }
  return x.graph().add(ArgReduce{kind, ReducedAxes::of({*axis}, x.rank(), keepdim), last_wins},
                       {x});
}

Value argmax(Value x, std::optional<int64_t> axis, bool keepdim, bool last_wins) {
  return arg_reduce(ArgReduce::Kind::max, x, axis, keepdim, last_wins);
}

Value argmin(Value x, std::optional<int64_t> axis, bool keepdim, bool last_wins) {
  return arg_reduce(ArgReduce::Kind::min, x, axis, keepdim, last_wins);
}

}  // namespace ingot
