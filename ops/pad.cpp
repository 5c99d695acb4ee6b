#include "ops/pad.h"

#include <array>

#include "graph/dim_shorten.h"
#include "ops/concat.h"
#include "ops/constants.h"
#include "ops/gather.h"
#include "ops/views.h"

namespace ingot {
namespace {

constexpr std::array<std::string_view, 4> pad_mode_names{"constant", "reflect", "edge", "wrap"};

/// Which of `size` elements stands at a position outside them; `size` stands for the fill.
int64_t source_position(Pad::Mode mode, int64_t position, int64_t size) {
  while (position < 0 || position >= size) {
    switch (mode) {
      case Pad::Mode::constant: return size;
      case Pad::Mode::edge: return position < 0 ? 0 : size - 1;
      case Pad::Mode::wrap: return (position % size + size) % size;
      case Pad::Mode::reflect:
        if (size == 1) return 0;
        position = position < 0 ? -position : 2 * (size - 1) - position;
    }
  }
  return position;
}

Value fill_value(Value x, const Argument& fill) {
  if (const auto* value = std::get_if<Value>(&fill.held)) return reshape(*value, {});
  if (const auto* size = std::get_if<Dim>(&fill.held))
    return size_value(x.graph(), *size, x.dtype());
  const Tensor number = std::visit([]<class T>(T held) { return Tensor::of<T>({}, {held}); },
                                   std::get<Number>(fill.held));
  const Tensor held = number.cast(x.dtype());
  if (!is_float(x.dtype()) && held.cast(number.dtype()) != number)
    fail("the fill {} is not a value of type {}", number.to_vector<double>()[0], x.dtype());
  return x.graph().constant(held);
}

}  // namespace

std::string Padding::attributes() const {
  return fmt::format("{} before={} after={}", pad_mode_names.at(static_cast<size_t>(mode)), before,
                     after);
}

Validity Padding::validate(Operands in) const {
  Validity validity = takes_operands(in, mode == Pad::Mode::constant ? 2 : 1);
  if (!validity) return validity;
  const Type& x = in[0];
  validity.require(before.size() == x.shape.size() && after.size() == x.shape.size(),
                   "the margins {} and {} do not fit {}", before, after, x);
  if (mode == Pad::Mode::constant)
    validity.require(in[1] == Type{x.dtype, {}}, "{} cannot be padded with {}", x, in[1]);
  for (int axis = 0; validity && axis < x.rank(); ++axis) {
    for (const Dim& margin : {before[axis], after[axis]}) {
      validity.require_any({at_most(0, margin)}, "the margin {} is negative", margin);
      if (mode == Pad::Mode::constant) continue;
      validity.require_any({equals(margin, 0), at_most(1, x.shape[axis])},
                           "axis {} of {} has no element to repeat", axis, x);
    }
  }
  return validity;
}

Type Padding::infer(Operands in) const {
  Type type = in[0];
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (const Dim margins = before[axis] + after[axis]; margins != 0)
      type.shape[axis] = shortened(type.shape[axis] + margins);
  }
  return type;
}

Tensor Padding::evaluate(Tensors in) const {
  Tensor x = in[0];
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = x.shape()[axis], front = before[axis].evaluate(in.sizes);
    Tensor positions(DType::i64, {front + size + after[axis].evaluate(in.sizes)});
    if (positions.size() == size) continue;
    for (int64_t i = 0; i < positions.size(); ++i)
      positions.values<int64_t>()[i] = source_position(mode, i - front, size);
    if (mode == Pad::Mode::constant) {
      Extents slab = x.shape();
      slab[axis] = 1;
      x = Concat{axis}.evaluate({std::vector{x, in[1].broadcast_to(slab)}, in.sizes});
    }
    x = Gather{axis}.evaluate({std::vector{x, positions}, in.sizes});
  }
  return x;
}

Pad::Mode parse_pad_mode(std::string_view name) {
  const auto* found = std::ranges::find(pad_mode_names, name);
  if (found == pad_mode_names.end())
    fail("the mode {} is none of {}", in_quotes(name), fmt::join(pad_mode_names, ", "));
  return static_cast<Pad::Mode>(found - pad_mode_names.begin());
}

bool pads_with_zeros(Value node) {
  const auto* op = node.as<Padding>();
  if (!op || op->mode != Pad::Mode::constant || peek_number(node.operand(1)) != 0.0) return false;
  fix_weights_behind(node.operand(1));
  return true;
}

Value pad(Value x, const Shape& before, const Shape& after, Pad::Mode mode, const Argument& fill) {
  if (std::ssize(before) != x.rank() || std::ssize(after) != x.rank())
    fail("the margins {} and {} do not fit {}", before, after, x.type());
  Padding op{mode, {}, {}};
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim start = max(-before[axis], 0), kept = x.size(axis) - start - max(-after[axis], 0);
    if (kept != x.size(axis)) {
      x.graph().require(Validity().require_any(
          {at_most(0, kept)}, "the margins {} and {} cut more than all of axis {} of {}",
          before[axis], after[axis], axis, x.type()));
      x = x.graph().add(Slice{axis, start, kept}, {x});
    }
    op.before.push_back(max(before[axis], 0));
    op.after.push_back(max(after[axis], 0));
  }
  if (op.before == Shape(x.rank(), 0) && op.after == op.before) return x;
  if (mode != Pad::Mode::constant) return x.graph().add(op, {x});
  return x.graph().add(op, {x, fill_value(x, fill)});
}

}  // namespace ingot
