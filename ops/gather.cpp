#include "ops/gather.h"
#include "graph/leaves.h"

namespace ingot {

int64_t checked_position(int64_t index, int64_t size) {
  if (index < -size || index >= size)
    fail("index {} is out of range for an axis of size {}", index, size);
  return index < 0 ? index + size : index;
}

Validity Gather::validate(Operands in) const {
  Validity validity = takes_operands(in, 2);
  if (!validity) return validity;
  return validity.require(axis >= 0 && axis < in[0].rank(), "{} has no axis {}", in[0].shape, axis)
      .require(is_index(in[1].dtype), "indices must be i64 or i32, not {}", in[1]);
}

Type Gather::infer(Operands in) const {
  const Shape& data = in[0].shape;
  return {in[0].dtype, joined(joined(dims_between(data, 0, axis), in[1].shape),
                              dims_between(data, axis + 1, in[0].rank()))};
}

DimMap Gather::extract_dims(Operands in) const {
  return DimMap()
      .add("outer", in, {{0, axis_range(0, axis)}})
      .add("indices", in, {{1, axis_range(0, in[1].rank())}})
      .add("inner", in, {{0, axis_range(axis + 1, in[0].rank())}});
}

Tensor Gather::evaluate(Tensors in) const {
  const Tensor& data = in[0];
  const std::vector types{data.type(), in[1].type()};
  Tensor result(data.dtype(), ingot::evaluate(infer(types).shape, {}));
  const DimMap dims = extract_dims(types);
  const int64_t size = data.shape()[axis],
                row_bytes = dims["inner"].size.value() * size_of(data.dtype());
  const std::vector<int64_t> indices = in[1].to_vector<int64_t>();
  auto next = result.bytes().begin();
  for (int64_t outer = 0; outer < dims["outer"].size.value() && row_bytes > 0; ++outer) {
    for (const int64_t index : indices) {
      const int64_t row = outer * size + checked_position(index, size);
      next = std::ranges::copy(data.bytes().subspan(row * row_bytes, row_bytes), next).out;
    }
  }
  return result;
}

Value gather(Value data, Value indices, int64_t axis) {
  const Dim size = data.size(axis);
  const auto* known = indices.as<Constant>();
  if (known && is_index(indices.dtype()) && size.is_static()) {
    for (const int64_t index : known->value.to_vector<int64_t>())
      checked_position(index, size.value());
  }
  return data.graph().add(Gather{normalize_axis(axis, data.rank())}, {data, indices});
}

}  // namespace ingot
