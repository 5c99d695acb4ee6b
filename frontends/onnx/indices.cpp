#include "frontends/onnx/indices.h"

#include "ops/concat.h"

namespace ingot {

Value integer_input(OnnxNode& node, size_t i) {
  const Value indices = node.input(i);
  if (!is_index(indices.dtype())) fail("indices must be i64 or i32, not {}", indices.type());
  return indices;
}

Value checked_positions(OnnxNode& node, Value indices, const Dim& size) {
  const Shape& shape = indices.shape();
  const std::optional<Ramp> ramp = node.folding().ramps.of(indices);
  const bool is_inside =
      ramp && provably_le(0, ramp->lowest(shape)) && provably_lt(ramp->highest(shape), size);
  return is_inside ? cast(indices, DType::i64) : checked_positions(indices, size);
}

/// Exporters stack the tuples from tensors about which more is known.
Value coordinate(Value tuples, int64_t i) {
  const auto* stacked = tuples.as<Concat>();
  const auto is_single = [](Value part) { return part.size(-1) == 1; };
  if (stacked && stacked->axis == tuples.rank() - 1 &&
      std::ranges::all_of(tuples.operands(), is_single))
    return squeeze(tuples.operand(i), -1);
  return select(tuples, -1, i);
}

}  // namespace ingot
