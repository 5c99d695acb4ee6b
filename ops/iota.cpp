#include "ops/iota.h"

#include <numeric>

namespace ingot {

Validity Iota::validate(Operands in) const {
  return takes_operands(in, 0).require_any({at_most(0, count)}, "cannot count up to {}", count);
}

Tensor Iota::evaluate(Tensors in) const {
  Tensor result(DType::i64, {count.evaluate(in.sizes)});
  std::iota(result.values<int64_t>().begin(), result.values<int64_t>().end(), int64_t{0});
  return result;
}

Value iota(Graph& graph, const Dim& count) { return graph.add(Iota{count}, {}); }

}  // namespace ingot
