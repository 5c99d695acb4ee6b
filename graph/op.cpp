#include "graph/op.h"

namespace ingot {

const Axes& NamedDim::axes_in(int operand) const {
  const auto found = std::ranges::find(carriers, operand, &Carrier::operand);
  expect(found != carriers.end(), "an operand that carries the dim");
  return found->axes;
}

bool DimMap::contains(std::string_view name) const {
  return std::ranges::count(dims, name, &NamedDim::name) > 0;
}

DimMap& DimMap::add(std::string_view name, Operands in, std::vector<NamedDim::Carrier> carriers) {
  const NamedDim::Carrier& first = carriers.front();
  const Dim size = element_count(dims_at(in[first.operand].shape, first.axes));
  dims.push_back({name, size, std::move(carriers)});
  return *this;
}

const NamedDim& DimMap::operator[](std::string_view name) const {
  const auto found = std::ranges::find(dims, name, &NamedDim::name);
  expect(found != dims.end(), "a dim that the op has");
  return *found;
}

std::string to_string(const DimMap& map) {
  std::string text;
  for (const NamedDim& dim : map.dims)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", dim.name, dim.size);
  return text;
}

bool Op::reads_sizes() const {
  return self_->reads_sizes() || (has_epilogue() && epilogue()->reads_sizes());
}

int Op::epilogue_operand_count() const {
  return has_epilogue() ? epilogue()->input_count() - 1 : 0;
}

Validity Op::validate(Operands in) const {
  const size_t extra = epilogue_operand_count();
  if (in.size() < extra) return takes_operands(in, extra);
  const Operands own = in.first(in.size() - extra);
  Validity validity = self_->validate(own);
  if (!validity || !has_epilogue()) return validity;

  const Type result = self_->infer(own);
  const std::vector<DType>& wanted = epilogue()->input_types();
  // An accumulator is f32 or wider, so the epilogue may call it any float type.
  validity.require(wanted[0] == result.dtype || (is_float(wanted[0]) && is_float(result.dtype)),
                   "the epilogue takes {}, but the result is {}", wanted[0], result.dtype);
  for (size_t i = 0; i < extra; ++i) {
    const Type& operand = in[own.size() + i];
    validity
        .require(operand.dtype == wanted[i + 1], "the epilogue takes {}, not {}", wanted[i + 1],
                 operand)
        .require_broadcast_to(operand.shape, result.shape, "an operand of the epilogue");
  }
  return validity;
}

Type Op::infer(Operands in) const {
  Type result = self_->infer(in.first(in.size() - epilogue_operand_count()));
  if (has_epilogue()) result.dtype = epilogue()->result_type();
  return result;
}

DimMap Op::extract_dims(Operands in) const {
  return self_->extract_dims(in.first(in.size() - epilogue_operand_count()));
}

Tensor Op::evaluate(Tensors in) const {
  const size_t own = in.values.size() - epilogue_operand_count();
  Tensor result = self_->evaluate({in.values.first(own), in.sizes});
  if (!has_epilogue()) return result;
  std::vector<Tensor> inputs{result};
  std::ranges::copy(in.values.subspan(own), std::back_inserter(inputs));
  return epilogue()->evaluate(inputs, result.shape(), in.sizes);
}

std::string to_string(const Op& op) {
  std::string text(op.name());
  if (const std::string attributes = op.attributes(); !attributes.empty())
    text += fmt::format("<{}>", attributes);
  if (const Epilogue* epilogue = op.epilogue(); epilogue && !epilogue->empty()) {
    text += fmt::format("{{x0:{} -> {}}}", epilogue->input_types()[0], *epilogue);
  }
  return text;
}

Validity takes_operands(Operands in, size_t count) {
  return Validity().require(in.size() == count, "takes {} operands, not {}", count, in.size());
}

}  // namespace ingot
