#include "ops/cumsum.h"
#include "ops/elementwise.h"

namespace ingot {
namespace {

/// `Total` is unsigned for integers, so that their sums wrap.
template <class Element, class Total>
Tensor running_sums(const CumSum& op, const Tensor& x) {
  Tensor result = Tensor::of(x.shape(), x.to_vector<Element>());
  const std::span<Element> elements = result.values<Element>();
  const int64_t length = x.shape()[op.axis], stride = row_major_strides(x.shape())[op.axis];
  for (int64_t line = 0; line * length < x.size(); ++line) {
    const int64_t first = line / stride * stride * length + line % stride;
    Total total = 0;
    for (int64_t k = 0; k < length; ++k) {
      Element& element = elements[first + (op.reverse ? length - 1 - k : k) * stride];
      const Total previous = std::exchange(total, total + static_cast<Total>(element));
      element = static_cast<Element>(op.exclusive ? previous : total);
    }
  }
  return result;
}

}  // namespace

std::string CumSum::attributes() const {
  return fmt::format("axis={}{}{}", axis, exclusive ? " exclusive" : "", reverse ? " reverse" : "");
}

Validity CumSum::validate(Operands in) const {
  Validity validity = takes_operands(in, 1);
  if (!validity) return validity;
  return validity.require(axis >= 0 && axis < in[0].rank(), "{} has no axis {}", in[0].shape, axis)
      .require(in[0].dtype != DType::boolean, "takes numbers, not {}", in[0]);
}

DimMap CumSum::extract_dims(Operands in) const {
  return DimMap()
      .add("outer", in, {{0, axis_range(0, axis)}})
      .add("length", in, {{0, {axis}}})
      .add("inner", in, {{0, axis_range(axis + 1, in[0].rank())}});
}

Tensor CumSum::evaluate(Tensors in) const {
  if (is_float(in[0].dtype())) return running_sums<double, double>(*this, in[0]);
  return running_sums<int64_t, uint64_t>(*this, in[0]).cast(in[0].dtype());
}

Value cumsum(Value x, int64_t axis, bool exclusive, bool reverse) {
  if (is_narrow_integer(x.dtype()))
    return cast(cumsum(widened(x), axis, exclusive, reverse), x.dtype());
  return x.graph().add(CumSum{normalize_axis(axis, x.rank()), exclusive, reverse}, {x});
}

}  // namespace ingot
