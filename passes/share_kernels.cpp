#include <bit>

#include "ops/ops.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

using Registers = std::vector<Register>;

const ScalarProgram* own_program(const Op& op) {
  if (const auto* elementwise = op.as<Elementwise>()) return &elementwise->program;
  if (const auto* lookup = op.as<Lookup>()) return &lookup->program;
  return op.epilogue();
}

/// The op, with a further input in place of each of these constants of its program.
Op with_inputs_for(const Op& op, const Registers& constants) {
  const ScalarProgram& old = *own_program(op);
  ScalarBuilder builder;
  Registers inputs, copies;
  for (const DType dtype : old.input_types()) inputs.push_back(builder.input(dtype));
  for (Instruction x : old.instructions()) {
    for (Register& argument : x.arguments) argument = copies[argument];
    const bool is_replaced = std::ranges::count(constants, std::ssize(copies)) > 0;
    switch (x.kind) {
      case Instruction::Kind::input: copies.push_back(inputs[x.input]); break;
      case Instruction::Kind::constant:
        copies.push_back(is_replaced ? builder.input(x.dtype)
                                     : builder.constant(x.number, x.dtype));
        break;
      case Instruction::Kind::dim: copies.push_back(builder.dim(x.dim, x.dtype)); break;
      case Instruction::Kind::cast: copies.push_back(builder.cast(x.arguments[0], x.dtype)); break;
      case Instruction::Kind::call: copies.push_back(builder.call(x.fn, x.arguments)); break;
    }
  }
  ScalarProgram program = builder.finish(copies.back());
  if (const auto* elementwise = op.as<Elementwise>())
    return Elementwise{std::move(program), elementwise->least_shape};
  if (const auto* lookup = op.as<Lookup>()) return Lookup{std::move(program), lookup->tables};
  return op.with_epilogue(std::move(program));
}

Tensor tensor_of(const Instruction& constant) {
  return std::visit([]<class T>(T x) { return Tensor::of<T>({}, {x}); }, constant.number)
      .cast(constant.dtype);
}

uint64_t bits_of(const Instruction& constant) {
  return std::visit([](auto x) { return std::bit_cast<uint64_t>(x); }, constant.number);
}

/// The host compiler makes much faster code of an exponent or an integer divisor that it knows.
bool is_faster_as_literal(const ScalarProgram& program, Register constant) {
  return std::ranges::any_of(program.instructions(), [&](const Instruction& x) {
    if (x.kind != Instruction::Kind::call || x.arguments.back() != constant) return false;
    const bool divides = x.fn == Fn::div || x.fn == Fn::mod || x.fn == Fn::fmod;
    return x.fn == Fn::pow || (divides && !is_float(x.dtype));
  });
}

Registers movable_constants(const ScalarProgram& program, bool keeps_fast_literals) {
  Registers constants;
  for (Register i = 0; i < std::ssize(program.instructions()); ++i) {
    const Instruction& x = program.instructions()[i];
    if (x.kind != Instruction::Kind::constant) continue;
    // A literal is held in f32, also where a tensor of its type would round it.
    if (is_narrow_float(x.dtype) && Number(tensor_of(x).to_vector<double>()[0]) != x.number)
      continue;
    if (!keeps_fast_literals || !is_faster_as_literal(program, i)) constants.push_back(i);
  }
  return constants;
}

/// Nodes that would have one kernel, but for some constants.
struct Family {
  Registers constants;
  std::vector<Value> nodes;
  std::set<std::vector<uint64_t>> variants;

  Registers varying_constants() const {
    Registers varying;
    for (size_t i = 0; i < constants.size(); ++i) {
      const auto differs = [&](const auto& numbers) {
        return numbers[i] != variants.begin()->at(i);
      };
      if (std::ranges::any_of(variants, differs)) varying.push_back(constants[i]);
    }
    return varying;
  }
};

std::map<std::string, Family> find_families(const Graph& graph, bool keeps_fast_literals) {
  std::map<std::string, Family> families;
  for (const Value node : graph.nodes()) {
    const ScalarProgram* program = own_program(node.op());
    if (!program) continue;
    const Registers constants = movable_constants(*program, keeps_fast_literals);
    if (constants.empty()) continue;
    std::string form =
        fmt::format("{} {}", to_string(with_inputs_for(node.op(), constants)), constants);
    for (const Type& type : node.operand_types()) {
      form += ' ' + to_string(type.dtype);
      for (const Dim& size : type.shape) form += size.is_static() ? "," + to_string(size) : ",?";
    }
    std::vector<uint64_t> numbers;
    numbers.reserve(constants.size());
    for (const Register i : constants) numbers.push_back(bits_of(program->instructions()[i]));
    Family& family = families[form];
    family.constants = constants;
    family.nodes.push_back(node);
    family.variants.insert(numbers);
  }
  return families;
}

/// Does nothing unless that spares more than `tolerated` kernels.
void move_numbers_out(Graph& graph, bool keeps_fast_literals, size_t tolerated) {
  std::map<int, Registers> moved;
  size_t spared = 0;
  for (const auto& [form, family] : find_families(graph, keeps_fast_literals)) {
    constexpr size_t fewest_variants = 3;
    if (family.variants.size() < fewest_variants) continue;
    spared += family.variants.size() - 1;
    const Registers varying = family.varying_constants();
    for (const Value node : family.nodes) moved[node.id()] = varying;
  }
  if (spared <= tolerated) return;

  // One table for each type, in the order of use.
  std::map<DType, std::vector<Tensor>> numbers;
  for (const Value node : graph.nodes()) {
    for (const Register i : moved[node.id()]) {
      const Instruction& constant = own_program(node.op())->instructions()[i];
      numbers[constant.dtype].push_back(tensor_of(constant).reshaped({1}));
    }
  }
  std::map<DType, Value> tables;
  std::map<DType, int64_t> used;
  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    const Registers& constants = moved[node.id()];
    if (constants.empty()) return std::nullopt;
    std::vector<Value> operands = node.operands();
    for (const Register i : constants) {
      const DType dtype = own_program(node.op())->instructions()[i].dtype;
      if (!tables.contains(dtype))
        tables[dtype] = graph.constant(Concat{0}.evaluate({numbers.at(dtype), {}}));
      operands.push_back(select(tables[dtype], 0, used[dtype]++));
    }
    return graph.add(with_inputs_for(node.op(), constants), operands);
  });
}

}  // namespace

void share_kernels(Graph& graph) {
  // A kernel costs the host compiler about 0.1 s, and a number from a table costs a run one load.
  move_numbers_out(graph, true, 16);
  move_numbers_out(graph, false, 48);
}

}  // namespace ingot
