#include "ops/gather_elements.h"

namespace ingot {

Validity GatherElements::validate(Operands in) const {
  Validity validity = Gather{axis}.validate(in);
  if (!validity) return validity;
  const Axes others = other_axes({axis}, in[0].rank());
  return validity.require(
      in[1].rank() == in[0].rank() && dims_at(in[1].shape, others) == dims_at(in[0].shape, others),
      "the indices {} do not fit the data {}", in[1].shape, in[0].shape);
}

DimMap GatherElements::extract_dims(Operands in) const {
  return DimMap()
      .add("outer", in, {{1, axis_range(0, axis)}})
      .add("indices", in, {{1, {axis}}})
      .add("inner", in, {{1, axis_range(axis + 1, in[1].rank())}});
}

Tensor GatherElements::evaluate(Tensors in) const {
  const Tensor& data = in[0];
  Tensor result(data.dtype(), in[1].shape());
  const DimMap dims = extract_dims(std::vector{data.type(), in[1].type()});
  const int64_t size = data.shape()[axis], count = dims["indices"].size.value(),
                inner = dims["inner"].size.value(), bytes = size_of(data.dtype());
  auto next = result.bytes().begin();
  for (int64_t i = 0; const int64_t index : in[1].to_vector<int64_t>()) {
    const int64_t row = i / inner / count * size + checked_position(index, size);
    next = std::ranges::copy(data.bytes().subspan((row * inner + i++ % inner) * bytes, bytes), next)
               .out;
  }
  return result;
}

}  // namespace ingot
