#include "ops/concat.h"

#include "graph/dim_shorten.h"
#include "ops/reshape.h"

namespace ingot {

Validity Concat::validate(Operands in) const {
  Validity validity;
  if (in.empty()) return validity.require(false, "there is nothing to join");
  const Type& first = in[0];
  validity.require(axis >= 0 && axis < first.rank(), "{} has no axis {}", first.shape, axis);
  for (const Type& part : in) {
    validity.require(part.dtype == first.dtype && part.rank() == first.rank(),
                     "the parts differ in type or rank: {} and {}", first, part);
    if (!validity) break;
    for (const int other : other_axes({axis}, first.rank())) {
      validity.require_any({equals(part.shape[other], first.shape[other])},
                           "parts joined on axis {} differ on axis {}: {} and {}", axis, other,
                           first.shape, part.shape);
    }
  }
  return validity;
}

Type Concat::infer(Operands in) const {
  Type type = in[0];
  for (const Type& part : in.subspan(1)) type.shape[axis] += part.shape[axis];
  type.shape[axis] = shortened(type.shape[axis]);
  return type;
}

Tensor Concat::evaluate(Tensors in) const {
  Type type = in[0].type();
  for (const Tensor& part : in.values.subspan(1)) {
    type.shape[axis] += part.shape()[axis];
    if (part.dtype() == DType::f64) type.dtype = DType::f64;
  }
  Tensor result(type.dtype, ingot::evaluate(type.shape, {}));
  if (result.size() == 0) return result;
  const size_t rows = element_count(dims_between(type.shape, 0, axis)).value();
  const size_t row_bytes = result.bytes().size() / rows;
  size_t offset = 0;
  for (const Tensor& given : in.values) {
    const Tensor part = given.cast(type.dtype);
    const size_t part_bytes = part.bytes().size() / rows;
    for (size_t row = 0; row < rows; ++row) {
      std::ranges::copy(part.bytes().subspan(row * part_bytes, part_bytes),
                        result.bytes().subspan(row * row_bytes + offset).begin());
    }
    offset += part_bytes;
  }
  return result;
}

Value concat(const std::vector<Value>& parts, int64_t axis) {
  if (parts.empty()) fail("concat: there is nothing to join");
  const int position = normalize_axis(axis, parts.front().rank());
  return parts.size() == 1 ? parts.front() : parts.front().graph().add(Concat{position}, parts);
}

Value stack(std::vector<Value> parts, int64_t axis) {
  for (Value& part : parts) part = unsqueeze(part, axis);
  return concat(parts, axis);
}

}  // namespace ingot
