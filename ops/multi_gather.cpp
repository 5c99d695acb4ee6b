#include "ops/multi_gather.h"

#include "ops/concat.h"
#include "ops/gather.h"

namespace ingot {

Validity MultiGather::validate(Operands in) {
  Validity validity;
  validity.require(!in.empty() && in.size() % 2 == 0,
                   "takes pairs of a table and indices, not {} operands", in.size());
  for (size_t i = 0; validity && i < in.size(); i += 2) {
    const Type &table = in[i], &indices = in[i + 1];
    validity
        .require(table.rank() == 2 && is_static(table.shape) && table.dtype == in[0].dtype,
                 "tables must be static, 2-D and of one type, but one is {}", table)
        .require(indices.rank() == 1 && is_index(indices.dtype) && indices == in[1],
                 "indices must be 1-D integers of one type and length, but some are {}", indices);
  }
  return validity;
}

Type MultiGather::infer(Operands in) {
  Dim width = 0;
  for (size_t i = 0; i < in.size(); i += 2) width += in[i].shape[1];
  return {in[0].dtype, {in[1].shape[0], width}};
}

DimMap MultiGather::extract_dims(Operands in) {
  std::vector<NamedDim::Carrier> indices;
  for (int i = 1; i < std::ssize(in); i += 2) indices.push_back({i, {0}});
  return DimMap().add("M", in, indices);
}

Tensor MultiGather::evaluate(Tensors in) {
  std::vector<Tensor> parts;
  for (size_t i = 0; i < in.values.size(); i += 2)
    parts.push_back(Gather{0}.evaluate({in.values.subspan(i, 2), in.sizes}));
  return Concat{1}.evaluate({parts, in.sizes});
}

}  // namespace ingot
