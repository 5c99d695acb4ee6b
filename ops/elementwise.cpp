#include "ops/elementwise.h"
#include "ops/constants.h"

namespace ingot {
namespace {

/// The type that the numbers among `arguments` take.
DType type_for_numbers(std::span<const Argument> arguments) {
  DType dtype = DType::i64;
  for (const Argument& argument : arguments) {
    if (const auto* value = std::get_if<Value>(&argument.held)) return value->dtype();
    const auto* number = std::get_if<Number>(&argument.held);
    if (number && std::holds_alternative<double>(*number)) dtype = DType::f32;
  }
  return dtype;
}

/// The argument's value, if it is a number or a constant of one element.
std::optional<double> known_number(const Argument& argument) {
  if (const auto* number = std::get_if<Number>(&argument.held)) {
    return std::visit([](auto x) { return static_cast<double>(x); }, *number);
  }
  const auto* value = std::get_if<Value>(&argument.held);
  return value ? peek_number(*value) : std::nullopt;
}

}  // namespace

std::string Elementwise::attributes() const {
  return least_shape.empty() ? to_string(program) : fmt::format("{} over {}", program, least_shape);
}

Validity Elementwise::validate(Operands in) const {
  Validity validity = takes_operands(in, program.input_count());
  Shape shape = least_shape;
  for (size_t i = 0; validity && i < in.size(); ++i) {
    const DType wanted = program.input_types()[i];
    validity.require(in[i].dtype == wanted, "operand {} must be {}, not {}", i, wanted, in[i])
        .require_broadcast(shape, in[i].shape, "the operands");
    shape = broadcast_shape(shape, in[i].shape);
  }
  return validity;
}

Type Elementwise::infer(Operands in) const {
  Shape shape = least_shape;
  for (const Type& operand : in) shape = broadcast_shape(shape, operand.shape);
  return {program.result_type(), shape};
}

Tensor Elementwise::evaluate(Tensors in) const {
  Shape shape = to_shape(ingot::evaluate(least_shape, in.sizes));
  for (const Tensor& operand : in.values) shape = broadcast_shape(shape, to_shape(operand.shape()));
  return program.evaluate(in.values, ingot::evaluate(shape, {}), in.sizes);
}

Value elementwise(Fn fn, const std::vector<Argument>& arguments) {
  const DType dtype =
      type_for_numbers(std::span(arguments).subspan(fn == Fn::where && !arguments.empty() ? 1 : 0));
  ScalarBuilder builder;
  std::vector<Value> operands;
  std::vector<Register> registers;
  for (const Argument& argument : arguments) {
    if (const auto* value = std::get_if<Value>(&argument.held)) {
      operands.push_back(*value);
      registers.push_back(builder.input(value->dtype()));
    } else if (const auto* number = std::get_if<Number>(&argument.held)) {
      registers.push_back(builder.constant(*number, dtype));
    } else {
      registers.push_back(builder.dim(std::get<Dim>(argument.held), dtype));
    }
  }
  if (operands.empty()) fail("{} needs a value among its operands", describe(fn).name);
  return operands.front().graph().add(Elementwise{builder.finish(builder.call(fn, registers))},
                                      operands);
}

Value cast(Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  ScalarBuilder builder;
  const Register result = builder.cast(builder.input(x.dtype()), dtype);
  return x.graph().add(Elementwise{builder.finish(result)}, {x});
}

Value size_value(Graph& graph, const Dim& size, DType dtype) {
  ScalarBuilder builder;
  return graph.add(Elementwise{builder.finish(builder.dim(size, dtype))}, {});
}

Value pow(const Argument& base, const Argument& exponent) {
  // The general power is some twenty times slower than these.
  const auto* x = std::get_if<Value>(&base.held);
  const auto* power = std::get_if<Value>(&exponent.held);
  if (x && (!power || (power->dtype() == x->dtype() && power->rank() <= x->rank()))) {
    const std::optional<double> known = known_number(exponent);
    if (power && (known == 2.0 || known == 3.0)) fix_weights_behind(*power);
    if (known == 2.0) return *x * *x;
    if (known == 3.0) return *x * *x * *x;
  }
  return elementwise(Fn::pow, {base, exponent});
}

}  // namespace ingot
