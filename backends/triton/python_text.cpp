#include "backends/triton/python_text.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "runtime/element_types.h"

namespace ingot::triton {
namespace {

/// Each `{}` is an operand. The others are functions of their own name in kernels/functions.py.
std::string_view special_spelling(Fn fn, bool on_floats) {
  switch (fn) {
    case Fn::neg: return "({} * -1)";  // Triton's `-x` is `0 - x`, which gives no -0.
    case Fn::abs: return "tl.abs({})";
    case Fn::floor: return "tl.floor({})";
    case Fn::ceil: return "tl.ceil({})";
    case Fn::round: return "round_to_even({})";
    case Fn::sqrt: return "tl.sqrt_rn({})";
    case Fn::exp: return "tl.exp({})";
    case Fn::log: return "tl.log({})";
    case Fn::erf: return "tl.erf({})";
    case Fn::sin: return "tl.sin({})";
    case Fn::cos: return "tl.cos({})";
    case Fn::add: return "({} + {})";
    case Fn::sub: return "({} - {})";
    case Fn::mul: return "({} * {})";
    case Fn::div: return on_floats ? "({} / {})" : "integer_div({}, {})";
    case Fn::mod: return on_floats ? "mod({}, {})" : "integer_mod({}, {})";
    case Fn::fmod: return on_floats ? "fmod({}, {})" : "integer_fmod({}, {})";
    case Fn::pow: return on_floats ? "power({}, {})" : "integer_power({}, {})";
    case Fn::equal: return "({} == {})";
    case Fn::less: return "({} < {})";
    case Fn::less_equal: return "({} <= {})";
    case Fn::logical_not: return "(~{})";
    case Fn::logical_and: return "({} & {})";
    case Fn::logical_or: return "({} | {})";
    case Fn::logical_xor: return "({} ^ {})";
    case Fn::bit_and: return "({} & {})";
    case Fn::bit_or: return "({} | {})";
    case Fn::bit_xor: return "({} ^ {})";
    case Fn::where: return "tl.where({}, {}, {})";
    default: return "";
  }
}

std::string call_text(const Instruction& call, std::vector<std::string> arguments) {
  const std::string_view spelling = special_spelling(call.fn, is_float(call.dtype));
  if (spelling.empty())
    return fmt::format("{}({})", describe(call.fn).name, fmt::join(arguments, ", "));
  arguments.resize(3);
  return fmt::format(fmt::runtime(spelling), arguments[0], arguments[1], arguments[2]);
}

std::string cast_text(const std::string& x, DType from, DType to) {
  check_has_type(to);
  if (to == DType::boolean) return fmt::format("({} != 0)", x);
  if (is_float(from) && !is_float(to))
    return fmt::format("saturate({}, {})", x, triton_computed_type(to));
  const std::string converted =
      is_float(from) ? x : fmt::format("{}.to({})", x, triton_computed_type(to));
  return widened(narrowed(converted, to), to);
}

}  // namespace

std::string python_string(const std::string& text) {
  // JSON's escapes are Python's too.
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void check_has_type(DType dtype) {
  if (dtype == DType::f64 || is_narrow_integer(dtype)) fail("the Triton backend has no {}", dtype);
}

std::string torch_type(DType dtype) { return fmt::format("torch.{}", traits(dtype).numpy); }

std::string_view triton_computed_type(DType dtype) {
  if (is_float(dtype)) return "tl.float32";
  if (dtype == DType::boolean) return "tl.int1";
  return dtype == DType::i64 ? "tl.int64" : "tl.int32";
}

std::string widened(const std::string& stored, DType dtype) {
  if (dtype == DType::f16) return stored + ".to(tl.float32)";
  if (dtype == DType::bf16) return fmt::format("widen_bf16({})", stored);
  return dtype == DType::boolean ? fmt::format("({} != 0)", stored) : stored;
}

std::string narrowed(const std::string& computed, DType dtype) {
  if (dtype == DType::f16) return computed + ".to(tl.float16)";
  return dtype == DType::bf16 ? fmt::format("round_to_bf16({})", computed) : computed;
}

std::string python_number(const Number& number) {
  if (const auto* whole = std::get_if<int64_t>(&number)) return std::to_string(*whole);
  const auto real = static_cast<float>(std::get<double>(number));
  const std::string digits = fmt::format("{}", real);
  if (!std::isfinite(real)) return fmt::format("float(\"{}\")", digits);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string scalar(const std::string& number, DType dtype) {
  if (dtype == DType::boolean) return fmt::format("(i32({}) != 0)", number);
  if (number == "-0.0") return "(f32(0.0) * -1)";  // Triton takes every zero for +0.
  return fmt::format("{}({})", is_float(dtype) ? DType::f32 : dtype, number);
}

ScalarText python_program(const ScalarProgram& program, const std::vector<std::string>& inputs,
                          const std::function<std::string(const Dim&)>& size) {
  return to_text(program, [&](const Instruction& step, const std::vector<std::string>& arguments) {
    switch (step.kind) {
      case Instruction::Kind::input: return inputs[step.input];
      case Instruction::Kind::constant: return scalar(python_number(step.number), step.dtype);
      case Instruction::Kind::dim: return scalar(size(step.dim), step.dtype);
      case Instruction::Kind::cast:
        return cast_text(arguments[0], program.instructions()[step.arguments[0]].dtype, step.dtype);
      case Instruction::Kind::call: break;
    }
    return call_text(step, arguments);
  });
}

}  // namespace ingot::triton
