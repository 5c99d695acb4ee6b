// The reference for scalar programs: floats in f64, one block of elements at a time.
#include <set>

#include "graph/scalar_program.h"

namespace ingot {
namespace {

constexpr int64_t block_size = 4096;

/// The type in which the reference holds the values of `dtype`.
DType reference_type(DType dtype) { return is_float(dtype) ? DType::f64 : DType::i64; }

/// Rounds or wraps to `dtype`, and widens again.
Tensor held_as(const Tensor& block, DType dtype) {
  return block.cast(dtype).cast(reference_type(dtype));
}

template <class T>
Tensor call_on_block(T (*function)(T, T), const Tensor& a, const Tensor& b) {
  Tensor result(dtype_of<T>(), a.shape());
  std::ranges::transform(a.values<T>(), b.values<T>(), result.values<T>().begin(), function);
  return result;
}

Tensor select_in_block(const Tensor& condition, const Tensor& a, const Tensor& b) {
  Tensor result(a.dtype(), a.shape());
  visit_storage(a.dtype(), [&]<class T>(T) {
    const auto holds = condition.values<int64_t>();
    const auto when_true = a.values<T>(), when_false = b.values<T>();
    const auto chosen = result.values<T>();
    for (size_t i = 0; i < holds.size(); ++i)
      chosen[i] = holds[i] != 0 ? when_true[i] : when_false[i];
  });
  return result;
}

Tensor evaluate_call(const Instruction& call, const std::vector<Tensor>& registers) {
  const Tensor& first = registers[call.arguments.front()];
  const Tensor& last = registers[call.arguments.back()];
  if (call.fn == Fn::where) return select_in_block(first, registers[call.arguments[1]], last);
  const ScalarFunction& function = describe(call.fn);
  const Tensor result = first.dtype() == DType::f64 ? call_on_block(function.real, first, last)
                                                    : call_on_block(function.integer, first, last);
  return is_float(call.dtype) ? result : held_as(result, call.dtype);
}

/// An input is of the result's shape, or one element that repeats.
Tensor input_block(const Tensor& input, int64_t begin, int64_t count) {
  const int64_t stride = input.size() == 1 ? 0 : 1;
  return input.strided_copy({count}, {stride}, begin * stride);
}

Tensor filled_block(Number number, DType dtype, int64_t count) {
  const Tensor scalar = std::visit([](auto x) { return Tensor::of({}, std::vector{x}); }, number);
  return (is_float(dtype) ? scalar.cast(DType::f64) : held_as(scalar, dtype)).broadcast_to({count});
}

}  // namespace

bool ScalarProgram::has_edges() const {
  static const std::set steps{Fn::floor, Fn::ceil, Fn::round, Fn::sign,
                              Fn::mod,   Fn::fmod, Fn::sin,   Fn::cos};
  return std::ranges::any_of(instructions_, [&](const Instruction& instruction) {
    if (instruction.arguments.empty() || !is_float(instructions_[instruction.arguments[0]].dtype))
      return false;
    return !is_float(instruction.dtype) || instruction.dtype == DType::f8 ||
           (instruction.kind == Instruction::Kind::call && steps.contains(instruction.fn));
  });
}

Tensor ScalarProgram::evaluate(std::span<const Tensor> inputs, const Extents& shape,
                               const Sizes& sizes) const {
  std::vector<Tensor> expanded;
  for (const Tensor& input : inputs)
    expanded.push_back(input.size() == 1 ? input : input.broadcast_to(shape));
  Tensor result(is_float(result_type()) ? DType::f64 : result_type(), shape);
  const bool rounds_steps = has_edges();

  for (int64_t begin = 0; begin < result.size(); begin += block_size) {
    const int64_t count = std::min(block_size, result.size() - begin);
    std::vector<Tensor> registers;
    const auto execute = [&](const Instruction& instruction) {
      switch (instruction.kind) {
        case Instruction::Kind::input:
          return input_block(expanded[instruction.input], begin, count)
              .cast(reference_type(instruction.dtype));
        case Instruction::Kind::constant:
          return filled_block(instruction.number, instruction.dtype, count);
        case Instruction::Kind::dim:
          return filled_block(instruction.dim.evaluate(sizes), instruction.dtype, count);
        case Instruction::Kind::cast:
          return held_as(registers[instruction.arguments[0]], instruction.dtype);
        case Instruction::Kind::call: break;
      }
      return evaluate_call(instruction, registers);
    };
    for (const Instruction& instruction : instructions_) {
      const Tensor value = execute(instruction);
      registers.push_back(rounds_steps && computed_type(instruction.dtype) == DType::f32
                              ? held_as(value, DType::f32)
                              : value);
    }
    const Tensor block = registers.back().cast(result.dtype());
    std::ranges::copy(block.bytes(), result.bytes().begin() + begin * size_of(result.dtype()));
  }
  return result;
}

}  // namespace ingot
