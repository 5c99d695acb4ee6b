#include <bit>

#include "graph/convert.h"
#include "graph/scalar_program.h"

namespace ingot {
namespace {

/// Compares constants by their bits, since 0 and -0 differ and NaN is itself.
bool same_instruction(const Instruction& a, const Instruction& b) {
  const auto bits = [](const Number& number) {
    return std::visit([](auto x) { return std::bit_cast<uint64_t>(x); }, number);
  };
  return a.kind == b.kind && a.dtype == b.dtype && a.arguments == b.arguments && a.fn == b.fn &&
         a.input == b.input && bits(a.number) == bits(b.number) && a.dim == b.dim;
}

void check_domain(const ScalarFunction& function, DType dtype) {
  const auto refuse = [&](std::string_view wanted) {
    fail("{} takes {}, not {}", function.name, wanted, dtype);
  };
  if (function.domain == Domain::floats && !is_float(dtype)) refuse("floats");
  if (function.domain == Domain::integers && !is_integer(dtype)) refuse("integers");
  if (function.domain == Domain::numbers && dtype == DType::boolean) refuse("numbers");
  if (function.domain == Domain::booleans && dtype != DType::boolean) refuse("booleans");
}

}  // namespace

Register ScalarBuilder::add(Instruction instruction) {
  std::vector<Instruction>& instructions = program_.instructions_;
  const auto found = std::ranges::find_if(
      instructions, [&](const Instruction& other) { return same_instruction(instruction, other); });
  const auto position = static_cast<Register>(found - instructions.begin());
  if (found == instructions.end()) instructions.push_back(std::move(instruction));
  return position;
}

Register ScalarBuilder::input(DType dtype) {
  program_.input_types_.push_back(dtype);
  return add(
      {.kind = Instruction::Kind::input, .dtype = dtype, .input = program_.input_count() - 1});
}

Register ScalarBuilder::constant(Number number, DType dtype) {
  const auto held = [&](auto x) -> Number {
    if (dtype == DType::f64) return convert<double>(x);
    if (is_float(dtype)) return double{convert<float>(x)};
    const auto whole = convert<int64_t>(x);
    const bool fits = visit_storage(
        dtype, [&]<class T>(T) { return convert<int64_t>(convert<T>(whole)) == whole; });
    if (!fits || static_cast<decltype(x)>(whole) != x)
      fail("{} is not a value of type {}", x, dtype);
    return whole;
  };
  return add(
      {.kind = Instruction::Kind::constant, .dtype = dtype, .number = std::visit(held, number)});
}

Register ScalarBuilder::dim(const Dim& dim, DType dtype) {
  if (dim.is_static()) return constant(dim.value(), dtype);
  if (dtype == DType::boolean) fail("the size {} is not a value of type bool", dim);
  if (is_narrow_integer(dtype)) return cast(this->dim(dim, DType::i32), dtype);
  return add({.kind = Instruction::Kind::dim, .dtype = dtype, .dim = dim});
}

Register ScalarBuilder::cast(Register x, DType dtype) {
  if (this->dtype(x) == dtype) return x;
  return add({.kind = Instruction::Kind::cast, .dtype = dtype, .arguments = {x}});
}

Register ScalarBuilder::call(Fn fn, const std::vector<Register>& arguments) {
  const ScalarFunction& function = describe(fn);
  if (std::ssize(arguments) != function.arity) {
    fail("{} takes {} operands, not {}", function.name, function.arity, arguments.size());
  }
  if (fn == Fn::where && dtype(arguments[0]) != DType::boolean) {
    fail("the condition of where must be bool, not {}", dtype(arguments[0]));
  }
  const DType first = dtype(arguments[fn == Fn::where ? 1 : 0]), last = dtype(arguments.back());
  if (first != last)
    fail("the operands of {} differ in type: {} and {}; cast one of them", function.name, first,
         last);
  check_domain(function, last);
  if (is_narrow_integer(last) && fn != Fn::where) {
    std::vector<Register> wide = arguments;
    for (Register& argument : wide) argument = cast(argument, DType::i32);
    return cast(call(fn, wide), function.gives_bool ? DType::boolean : last);
  }
  return add({.kind = Instruction::Kind::call,
              .dtype = function.gives_bool ? DType::boolean : last,
              .arguments = arguments,
              .fn = fn});
}

Register ScalarBuilder::inline_program(const ScalarProgram& program,
                                       std::span<const Register> inputs,
                                       const Substitute& substitute) {
  if (program.empty()) return inputs.front();
  expect(std::ssize(inputs) == program.input_count(), "one register per input");
  std::vector<Register> copies;
  for (Instruction instruction : program.instructions()) {
    if (const std::optional<Register> other =
            substitute ? substitute(instruction, copies) : std::nullopt) {
      copies.push_back(*other);
      continue;
    }
    for (Register& argument : instruction.arguments) argument = copies[argument];
    const bool is_input = instruction.kind == Instruction::Kind::input;
    copies.push_back(is_input ? inputs[instruction.input] : add(instruction));
  }
  return copies.back();
}

ScalarProgram ScalarBuilder::finish(Register result) const {
  const std::vector<Instruction>& all = program_.instructions_;
  std::vector<bool> needed(all.size());
  needed.at(result) = true;
  for (Register x = result; x >= 0; --x) {
    if (!needed[x]) continue;
    for (const Register argument : all[x].arguments) needed[argument] = true;
  }
  ScalarProgram program;
  program.input_types_ = program_.input_types_;
  std::vector<Register> renumbered(all.size());
  for (Register x = 0; x <= result; ++x) {
    if (!needed[x]) continue;
    renumbered[x] = static_cast<Register>(program.instructions_.size());
    Instruction& copy = program.instructions_.emplace_back(all[x]);
    for (Register& argument : copy.arguments) argument = renumbered[argument];
  }
  return program;
}

}  // namespace ingot
