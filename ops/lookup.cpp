#include "ops/lookup.h"

#include "ops/elementwise.h"
#include "ops/gather.h"

namespace ingot {
namespace {

/// The program's inputs: each pair of a table and indices is replaced by what `gather` makes of it.
template <class T, class Gathering>
std::vector<T> program_inputs(std::span<const T> operands, int tables, Gathering gather) {
  std::vector<T> inputs;
  for (int i = 0; i < tables; ++i, operands = operands.subspan(2))
    inputs.push_back(gather(operands.first(2)));
  inputs.insert(inputs.end(), operands.begin(), operands.end());
  return inputs;
}

std::vector<Type> input_types(Operands in, int tables) {
  return program_inputs(in, tables, [](Operands pair) { return Gather{0}.infer(pair); });
}

}  // namespace

Validity Lookup::validate(Operands in) const {
  Validity validity = takes_operands(in, tables + program.input_count());
  for (int i = 0; validity && i < 2 * tables; i += 2) {
    validity.require(
        in[i].rank() == 2 && in[i].shape[1] == in[0].shape[1] && is_index(in[i + 1].dtype),
        "takes matrices of one width and integer indices, not {} and {}", in[i], in[i + 1]);
  }
  if (validity) validity = Elementwise{program}.validate(input_types(in, tables));
  if (!validity) return validity;
  return validity.require(infer(in).shape.back() == in[0].shape[1],
                          "the tables' rows must not be broadcast");
}

Type Lookup::infer(Operands in) const {
  return Elementwise{program}.infer(input_types(in, tables));
}

Tensor Lookup::evaluate(Tensors in) const {
  const std::vector<Tensor> inputs = program_inputs(
      in.values, tables,
      [&](std::span<const Tensor> pair) { return Gather{0}.evaluate({pair, in.sizes}); });
  return Elementwise{program}.evaluate({inputs, in.sizes});
}

}  // namespace ingot
