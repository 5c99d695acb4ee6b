#include "ops/slice.h"

#include "graph/dim_shorten.h"
#include "ops/reshape.h"

namespace ingot {
namespace {

/// Brings 64-bit sentinels near enough for arithmetic; they stay beyond every size.
int64_t tamed(int64_t position) { return std::clamp(position, -2 * max_size, 2 * max_size); }

Dim counted_from_start(const Dim& position, const Dim& size) {
  if (position.is_static())
    return position.value() < 0 ? size + tamed(position.value()) : tamed(position.value());
  const Dim is_negative = min(max(-position, 0), 1);
  return position + is_negative * size;
}

}  // namespace

std::string Slice::attributes() const {
  return fmt::format("axis={} start={} count={} step={}", axis, start, count, step);
}

Validity Slice::validate(Operands in) const {
  Validity validity = takes_operands(in, 1);
  if (!validity) return validity;
  validity.require(axis >= 0 && axis < in[0].rank(), "{} has no axis {}", in[0].shape, axis)
      .require(step != 0, "the step is 0")
      .require_any({at_most(0, count)}, "the count {} is negative", count);
  if (!validity) return validity;
  for (const Dim& position : {start, start + (count - 1) * step}) {
    for (const Comparison& inside :
         {at_most(0, position), at_most(position + 1, in[0].shape[axis])}) {
      validity.require_any({equals(count, 0), inside}, "position {} is outside axis {} of {}",
                           position, axis, in[0].shape);
    }
  }
  return validity;
}

Type Slice::infer(Operands in) const {
  Type type = in[0];
  type.shape[axis] = count;
  return type;
}

Tensor Slice::evaluate(Tensors in) const {
  Extents shape = in[0].shape(), strides = row_major_strides(shape);
  const int64_t offset = start.evaluate(in.sizes) * strides[axis];
  shape[axis] = count.evaluate(in.sizes);
  strides[axis] *= step;
  return in[0].strided_copy(shape, strides, offset);
}

Value slice(Value x, int64_t axis, const Dim& start, const Dim& end, int64_t step) {
  if (step == 0) fail("slice: the step is 0");
  step = tamed(step);
  const Dim size = x.size(axis);
  const Dim lowest = step > 0 ? 0 : -1;
  // `size - 1` and `size - 2` are negative only where either reading is clamped to the front.
  const auto counted = [&](const Dim& position) {
    const bool is_near_end =
        step > 0 && !size.is_static() && (position == size - 1 || position == size - 2);
    return is_near_end ? position : counted_from_start(position, size);
  };
  const Dim highest = size + lowest, from = counted(start), to = counted(end);
  const Dim first = min(max(from, lowest), highest);
  // Each end is clamped on one side only, which keeps the formula short: past the other, the count
  // is 0.
  const Dim distance =
      step > 0 ? min(to, highest) - max(from, lowest) : min(from, highest) - max(to, lowest);
  // A size is never negative, whether or not its formula shows that.
  const Dim count = ceil_div(distance == size ? size : shortened(max(distance, 0)), std::abs(step));
  if (count == size && step == 1) return x;
  // Where a step is never taken, its size must not overflow a stride.
  return x.graph().add(
      Slice{normalize_axis(axis, x.rank()), first, count, provably_le(count, 1) ? 1 : step}, {x});
}

Value select(Value x, int64_t axis, const Dim& position) {
  const Dim start = counted_from_start(position, x.size(axis));
  return squeeze(x.graph().add(Slice{normalize_axis(axis, x.rank()), start, 1}, {x}), axis);
}

}  // namespace ingot
