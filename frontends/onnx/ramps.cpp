#include "frontends/onnx/ramps.h"

#include "graph/leaves.h"
#include "ops/constants.h"
#include "ops/cumsum.h"
#include "ops/ops.h"

namespace ingot {
namespace {

using MaybeRamp = std::optional<Ramp>;

Ramp flat_ramp(const Dim& element, size_t rank) { return {element, Shape(rank, 0)}; }

/// `a + b * factor`.
Ramp add_multiple(Ramp a, const Ramp& b, const Dim& factor) {
  a.first += b.first * factor;
  for (size_t axis = 0; axis < a.steps.size(); ++axis) a.steps[axis] += b.steps[axis] * factor;
  return a;
}

MaybeRamp ramp_of_constant(const Tensor& constant) {
  const std::vector<int64_t> elements = constant.to_vector<int64_t>();
  if (elements.empty()) return std::nullopt;
  const Extents strides = row_major_strides(constant.shape());
  Ramp ramp = flat_ramp(elements[0], constant.rank());
  for (int axis = 0; axis < constant.rank(); ++axis) {
    const int64_t size = constant.shape()[axis], stride = strides[axis];
    if (size == 1) continue;
    ramp.steps[axis] = Dim(elements[stride]) - elements[0];
    for (int64_t i = 0; i < constant.size(); ++i) {
      if (i / stride % size > 0 && ramp.steps[axis] + elements[i - stride] != elements[i])
        return std::nullopt;
    }
  }
  return ramp;
}

MaybeRamp broadcast_ramp(Ramp ramp, const Shape& from, const Shape& to) {
  const Shape sizes = padded_to_rank(from, static_cast<int>(to.size()));
  ramp.steps.insert(ramp.steps.begin(), to.size() - from.size(), 0);
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (sizes[axis] != to[axis] && ramp.steps[axis] != 0) return std::nullopt;
  }
  return ramp;
}

MaybeRamp view_of_ramp(Value view, Ramp ramp) {
  const Shape& before = view.operand(0).shape();
  if (ramp.is_flat()) return flat_ramp(ramp.first, view.rank());
  if (view.as<Broadcast>()) return broadcast_ramp(ramp, before, view.shape());
  if (const auto* op = view.as<Transpose>())
    return Ramp{ramp.first, dims_at(ramp.steps, op->order)};
  if (const auto* op = view.as<Slice>()) {
    ramp.first += op->start * ramp.steps[op->axis];
    ramp.steps[op->axis] *= op->step;
    return ramp;
  }
  const std::optional<Shape> steps = across_unit_axes(ramp.steps, before, view.shape(), 0);
  return steps ? MaybeRamp({ramp.first, *steps}) : std::nullopt;
}

MaybeRamp call_on_ramps(Fn fn, const std::vector<Ramp>& arguments, const Shape& shape) {
  const Ramp &a = arguments.front(), &b = arguments.back(), zero = flat_ramp(0, shape.size());
  if (std::ranges::all_of(arguments, &Ramp::is_flat)) {
    Shape elements;
    for (const Ramp& argument : arguments) elements.push_back(argument.first);
    const std::optional<Dim> result = call_on_sizes(fn, elements);
    return result ? MaybeRamp(flat_ramp(*result, shape.size())) : std::nullopt;
  }
  if (fn == Fn::neg) return add_multiple(zero, a, -1);
  if (fn == Fn::add || fn == Fn::sub) return add_multiple(a, b, fn == Fn::add ? 1 : -1);
  if (fn == Fn::mul && a.is_flat()) return add_multiple(zero, b, a.first);
  if (fn == Fn::mul && b.is_flat()) return add_multiple(zero, a, b.first);
  if (fn == Fn::less || fn == Fn::less_equal) {
    const Ramp lead = add_multiple(b, a, -1);
    const Dim needed = fn == Fn::less ? 1 : 0;
    if (provably_le(needed, lead.lowest(shape))) return flat_ramp(1, shape.size());
    if (provably_lt(lead.highest(shape), needed)) return flat_ramp(0, shape.size());
  }
  return std::nullopt;
}

}  // namespace

Dim Ramp::lowest(const Shape& shape) const {
  Dim result = first;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    result += min(steps[axis], 0) * (shape[axis] - 1);
  return result;
}

Dim Ramp::highest(const Shape& shape) const {
  return -add_multiple(flat_ramp(0, shape.size()), *this, -1).lowest(shape);
}

std::optional<Shape> across_unit_axes(const Shape& entries, const Shape& from, const Shape& to,
                                      const Dim& filler) {
  Shape result;
  auto next = from.begin();
  const auto skip_units = [&] {
    while (next != from.end() && *next == 1) ++next;
  };
  for (const Dim& size : to) {
    skip_units();
    if (size != 1 && (next == from.end() || *next != size)) return std::nullopt;
    result.push_back(size == 1 ? filler : entries[next++ - from.begin()]);
  }
  skip_units();
  return next == from.end() ? std::optional(result) : std::nullopt;
}

std::optional<Ramp> Ramps::of(Value value) {
  if (is_float(value.dtype())) return std::nullopt;
  if (const auto found = known_.find(value.id()); found != known_.end()) return found->second;
  MaybeRamp ramp;
  try {
    ramp = derive(value);
  } catch (const Error&) {
    ramp.reset();  // An overflow is left to the run.
  }
  for (int axis = 0; ramp && axis < value.rank(); ++axis) {
    if (value.size(axis) == 1) ramp->steps[axis] = 0;
  }
  return known_[value.id()] = ramp;
}

std::optional<Ramp> Ramps::derive(Value value) {
  if (const auto* constant = value.as<Constant>()) {
    const MaybeRamp ramp = ramp_of_constant(constant->value);
    if (ramp) fix_weights_behind(value);
    return ramp;
  }
  if (value.as<Iota>()) return Ramp{0, {1}};
  if (const auto known = folding_.sizes(value); known && known->size() == 1)
    return flat_ramp(known->front(), value.rank());
  if (const auto* op = value.as<Elementwise>()) return of_elementwise(value, op->program);
  if (const auto* op = value.as<Concat>()) return of_concat(value, op->axis);
  const MaybeRamp operand =
      is_view(value) || value.as<CumSum>() ? of(value.operand(0)) : std::nullopt;
  if (!operand) return std::nullopt;
  const auto* sums = value.as<CumSum>();
  if (!sums) return view_of_ramp(value, *operand);
  if (!operand->is_flat() || sums->reverse) return std::nullopt;
  Ramp ramp = flat_ramp(sums->exclusive ? 0 : operand->first, value.rank());
  ramp.steps[sums->axis] = operand->first;
  return ramp;
}

std::optional<Ramp> Ramps::of_elementwise(Value value, const ScalarProgram& program) {
  std::vector<Ramp> registers;
  const auto execute = [&](const Instruction& instruction) -> MaybeRamp {
    std::vector<Ramp> arguments;
    arguments.reserve(instruction.arguments.size());
    for (const Register argument : instruction.arguments) arguments.push_back(registers[argument]);
    switch (instruction.kind) {
      case Instruction::Kind::input: {
        const Value operand = value.operand(instruction.input);
        const MaybeRamp ramp = of(operand);
        return ramp ? broadcast_ramp(*ramp, operand.shape(), value.shape()) : std::nullopt;
      }
      case Instruction::Kind::constant:
        return flat_ramp(std::get<int64_t>(instruction.number), value.rank());
      case Instruction::Kind::dim: return flat_ramp(instruction.dim, value.rank());
      case Instruction::Kind::cast:
        if (instruction.dtype != DType::boolean) return arguments[0];
        return call_on_ramps(Fn::logical_xor, {arguments[0], flat_ramp(0, value.rank())},
                             value.shape());
      case Instruction::Kind::call: break;
    }
    return call_on_ramps(instruction.fn, arguments, value.shape());
  };
  for (const Instruction& instruction : program.instructions()) {
    const MaybeRamp result = is_float(instruction.dtype) ? std::nullopt : execute(instruction);
    if (!result) return std::nullopt;
    if (instruction.dtype == DType::i32 &&
        !(provably_le(INT32_MIN, result->lowest(value.shape())) &&
          provably_le(result->highest(value.shape()), INT32_MAX)))
      return std::nullopt;  // It may wrap.
    registers.push_back(*result);
  }
  return registers.back();
}

std::optional<Ramp> Ramps::of_concat(Value value, int axis) {
  // A part with one element along the axis does not tell the step.
  const std::vector<Value> parts = value.operands();
  const auto longer = std::ranges::find_if(parts, [&](Value part) { return part.size(axis) != 1; });
  const MaybeRamp front = of(parts.front()), model = longer == parts.end() ? front : of(*longer);
  if (!front || !model) return std::nullopt;
  Dim start = 0;
  for (const Value part : parts) {
    Shape steps = model->steps;
    if (part.size(axis) == 1) steps[axis] = 0;
    const MaybeRamp ramp = of(part);
    if (!ramp || ramp->steps != steps || ramp->first != front->first + start * model->steps[axis])
      return std::nullopt;
    start += part.size(axis);
  }
  return Ramp{front->first, model->steps};
}

}  // namespace ingot
