#include "frontends/onnx/rotation.h"

#include "ops/ops.h"

namespace ingot {

Value rotated(Value heads, Value cosines, Value sines, bool interleaved) {
  Graph& graph = heads.graph();
  const int axis = heads.rank() - 1;
  const Dim &pairs = cosines.size(-1), &depth = heads.size(axis);
  graph.require(Validity().require_any({at_most(2 * pairs, depth)},
                                       "{} angles are too many for heads of {}", pairs, depth));
  const int64_t step = interleaved ? 2 : 1;
  const Value a = graph.add(Slice{axis, 0, pairs, step}, {heads});
  const Value b = graph.add(Slice{axis, interleaved ? 1 : pairs, pairs, step}, {heads});
  std::vector parts{a * cosines - b * sines, a * sines + b * cosines};
  if (interleaved) parts = {flatten(stack(parts, -1), -2)};
  if (2 * pairs != depth) parts.push_back(slice(heads, axis, 2 * pairs, depth));
  return concat(parts, axis);
}

}  // namespace ingot
