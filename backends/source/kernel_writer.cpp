#include "backends/source/kernel_writer.h"

#include <sstream>
#include <utility>

#include "backends/source/cpp_text.h"
#include "graph/dim_terms.h"

namespace ingot {
namespace {

std::string returned(const std::string& result) { return "return " + result; }

}  // namespace

/// The host compiler sees a short polynomial, for the multiples in it. Its atoms, and a long one,
/// are worked out when the shapes change.
std::string KernelWriter::formula(const Dim& dim) {
  constexpr size_t most_terms = 4;
  if (dim.terms().size() > (shares_sizes_ ? 0 : most_terms)) return size_parameter(dim);
  return polynomial_text(dim, [&](const Dim::Atom& atom) { return size_parameter(alone(atom)); });
}

std::string KernelWriter::size(const Dim& dim) {
  constexpr int64_t longest_unrolled = 16;
  if (shares_sizes_ && dim.is_static() && dim.value() > longest_unrolled)
    return size_parameter(dim);
  return formula(dim) + (dim.is_static() ? "_c" : "");
}

std::string KernelWriter::sizes(const Shape& dims) {
  std::string text;
  for (const Dim& dim : dims) text += (text.empty() ? "" : ", ") + size(dim);
  return text;
}

std::string KernelWriter::pointer(const std::string& name, const KernelCall::Pointer& pointer) {
  if (const auto start = relocated_.find(pointer.buffer); start != relocated_.end())
    return start->second + (pointer.offset == 0 ? "" : " + " + formula(pointer.offset));
  return pointer_parameter(name, pointer);
}

std::string KernelWriter::input_pointer(const std::string& name, BufferId buffer,
                                        const Dim& offset) {
  return pointer(name, {buffer, offset, false});
}

std::string KernelWriter::output_pointer(const std::string& name, BufferId buffer,
                                         const Dim& offset) {
  return pointer(name, {buffer, offset, true});
}

std::string KernelWriter::scratch(const std::string& name, DType dtype, const Dim& count) {
  return output_pointer(name, plan_.add_workspace(dtype, count));
}

std::string KernelWriter::index_map(std::span<const IndexMap::Axis> axes) {
  if (axes.size() <= 1) return size(axes.empty() ? 0 : axes.front().stride);
  return fmt::format("split({}, {}, {})", size(axes.back().size), size(axes.back().stride),
                     index_map(axes.first(axes.size() - 1)));
}

std::string KernelWriter::view(const std::string& data, const Access& access) {
  return fmt::format("view({}, {}, {}, {})", data, index_map(access.batches.axes),
                     index_map(access.rows.axes), index_map(access.columns.axes));
}

std::string KernelWriter::input_view(const std::string& name, const Access& access) {
  return view(input_pointer(name + "_data", access.buffer, access.offset), access);
}

std::string KernelWriter::output_view(const std::string& name, const Access& access) {
  return view(output_pointer(name + "_data", access.buffer, access.offset), access);
}

std::string KernelWriter::declare(const std::string& name, const std::string& value) {
  line("const auto {} = {};", name, value);
  return name;
}

std::string KernelWriter::lambda_body(
    const ScalarProgram& program, const std::vector<std::string>& inputs,
    const std::function<std::string(const std::string&)>& finish) {
  const auto spell = [&](const Instruction& instruction,
                         const std::vector<std::string>& arguments) {
    const DType dtype = instruction.dtype;
    switch (instruction.kind) {
      case Instruction::Kind::input: return inputs[instruction.input];
      case Instruction::Kind::constant:
        return fmt::format("at.splat({})", cpp_number(instruction.number, dtype));
      case Instruction::Kind::dim:
        return fmt::format("at.splat({}({}))", cpp_type(computed_type(dtype)),
                           formula(instruction.dim));
      case Instruction::Kind::cast:
        // The store rounds alike, and no compiler sees that the two conversions cancel.
        if (&instruction == &program.instructions().back() && dtype == DType::f8 &&
            computed_type(program.instructions()[instruction.arguments[0]].dtype) == DType::f32)
          return arguments[0];
        return fmt::format("cast<{}>({})", cpp_type(dtype), arguments[0]);
      case Instruction::Kind::call: break;
    }
    // A 16-bit result hides the error of a faster GELU.
    const bool may_be_rough = instruction.fn == Fn::gelu && is_float(program.result_type()) &&
                              size_of(program.result_type()) <= 2;
    return fmt::format("{}({})", may_be_rough ? "gelu_for_16_bits" : describe(instruction.fn).name,
                       fmt::join(arguments, ", "));
  };
  const ScalarText text = to_text(program, spell);
  std::string body = "INGOT_INLINE_LAMBDA {\n";
  for (const auto& [name, value] : text.definitions)
    body += fmt::format("    const auto {} = {};\n", name, value);
  return body + fmt::format("    {};\n  }}", finish(text.result));
}

std::string KernelWriter::source(const Source& source) {
  std::vector<std::string> views;
  views.reserve(source.inputs.size());
  for (const Access& access : source.inputs)
    views.push_back(input(fmt::format("x{}", views.size()), access));
  return this->source(source.program, views);
}

std::string KernelWriter::source(const ScalarProgram& program,
                                 const std::vector<std::string>& views) {
  std::vector<std::string> loads;
  loads.reserve(views.size());
  for (const std::string& view : views) loads.push_back(fmt::format("at.load({})", view));
  return declare("source", "[=](auto at) " + lambda_body(program, loads, returned));
}

std::vector<std::string> KernelWriter::with_loads(std::vector<std::string> inputs,
                                                  const std::string& stem,
                                                  const std::vector<Access>& accesses) {
  for (const Access& access : accesses)
    inputs.push_back(
        fmt::format("at.load({})", input(stem + std::to_string(inputs.size()), access)));
  return inputs;
}

std::vector<std::string> KernelWriter::score_inputs(const AttentionTask& task) {
  return with_loads({"acc"}, "s", task.score_operands);
}

std::string KernelWriter::epilogue(const std::string& name, const Sink& sink) {
  return function(name, sink.epilogue, with_loads({"acc"}, name, sink.operands));
}

std::string KernelWriter::sink(const std::vector<ColumnGroup>& groups) {
  std::string routes;
  for (int number = 0; const ColumnGroup& group : groups) {
    std::string calls;
    for (const Sink& one : group.sinks) {
      const std::string name = fmt::format("sink{}", number++);
      const std::vector<std::string> inputs =
          with_loads({"left", "right"}, name + "_e", one.operands);
      const std::string y = output(name + "_y", one.output);
      declare(name, "[=](auto left, auto right, auto at) " +
                        lambda_body(one.epilogue, inputs, [&](const std::string& result) {
                          return fmt::format("at.store({}, {})", y, result);
                        }));
      calls += fmt::format("{}{}(left, right, at)", calls.empty() ? "" : ", ", name);
    }
    routes += &group == &groups.back()
                  ? fmt::format("    {};\n", calls)
                  : fmt::format("    if (at.column < {0}) return {1};\n    at.column -= {0};\n",
                                group.pairs, calls);
  }
  return declare(
      "sink",
      fmt::format("[=](auto left, auto right, auto at) INGOT_INLINE_LAMBDA {{\n{}  }}", routes));
}

std::string KernelWriter::function(const std::string& name, const ScalarProgram& program,
                                   const std::vector<std::string>& inputs) {
  return declare(name, "[=](auto acc, auto at) " + lambda_body(program, inputs, returned));
}

std::string KernelWriter::sink(const Sink& sink, const DeclareOperand& declare_operand) {
  std::vector<std::string> loads{"acc"};
  for (const Access& access : sink.operands) {
    const std::string name = fmt::format("e{}", loads.size());
    loads.push_back(fmt::format(
        "at.load({})", declare_operand ? declare_operand(name, access) : input(name, access)));
  }
  output("y", sink.output);
  return declare("sink", "[=](auto acc, auto at) " +
                             lambda_body(sink.epilogue, loads, [](const std::string& result) {
                               return fmt::format("return at.store(y, {})", result);
                             }));
}

std::vector<std::string> KernelWriter::parameters() const {
  std::vector<std::string> declarations;
  declarations.reserve(size_names_.size() + pointers_.size());
  for (const std::string& name : size_names_) declarations.push_back("Index " + name);
  for (size_t i = 0; i < pointers_.size(); ++i) {
    declarations.push_back(fmt::format("{}{}* {}", pointers_[i].is_written ? "" : "const ",
                                       cpp_type(plan_.buffers[pointers_[i].buffer].dtype),
                                       pointer_names_[i]));
  }
  return declarations;
}

std::string kernel_signature(const std::string& name, const KernelWriter& writer) {
  return fmt::format("void {}(Executor& executor, {})", name, fmt::join(writer.parameters(), ", "));
}

}  // namespace ingot
