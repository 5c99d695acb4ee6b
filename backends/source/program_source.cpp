#include "backends/source/program_source.h"

#include "backends/source/cpp_text.h"
#include "backends/source/kernel_writer.h"

namespace ingot {
namespace {

/// C++ has no empty arrays, so an empty one gets a spare element.
std::string array_source(std::string_view type, std::string_view name,
                         const std::vector<std::string>& elements) {
  std::string text = fmt::format("constexpr {} {}[] = {{\n", type, name);
  for (const std::string& element : elements) text += fmt::format("    {},\n", element);
  return text + (elements.empty() ? "    {},\n};\n" : "};\n");
}

std::string ports_source(const std::string& role, const std::vector<Port>& ports) {
  constexpr std::array dtypes{"INGOT_F32", "INGOT_F16", "INGOT_BF16",
                              "INGOT_I64", "INGOT_I32", "INGOT_BOOL"};
  std::string text;
  std::vector<std::string> infos;
  for (const Port& port : ports) {
    const std::string prefix = fmt::format("{}{}", role, infos.size());
    std::vector<std::string> sizes, names;
    for (const Dim& dim : port.type.shape.empty() ? Shape{1} : port.type.shape) {
      sizes.push_back(dim.is_static() ? to_string(dim) : "-1");
      names.push_back(dim.is_static() ? "nullptr"
                                      : cpp_string(dim.symbol_name().value_or(to_string(dim))));
    }
    text += fmt::format("constexpr int64_t {}_shape[] = {{{}}};\n", prefix, fmt::join(sizes, ", "));
    text +=
        fmt::format("constexpr const char* {}_names[] = {{{}}};\n", prefix, fmt::join(names, ", "));
    infos.push_back(fmt::format("{{{0}, {1}, {2}, {3}_shape, {3}_names}}", cpp_string(port.name),
                                dtypes.at(static_cast<size_t>(port.type.dtype)), port.type.rank(),
                                prefix));
  }
  return text + array_source("ingot_tensor_info", role + "s", infos);
}

/// Declares the symbols that `body` mentions, in front of it.
std::string with_symbols(const Plan& plan, std::string_view type, std::string_view array,
                         const std::string& body) {
  std::string text;
  for (int i = 0; const Symbol& symbol : plan.symbols) {
    if (body.find(symbol.identifier) != std::string::npos)
      text += fmt::format("  const {} {} = {}[{}];\n", type, symbol.identifier, array, i);
    ++i;
  }
  return text + body;
}

/// Numbered functions of one signature, among which equal ones are defined once.
class Functions {
 public:
  Functions(std::string result, std::string stem, std::string parameters)
      : result_(std::move(result)), stem_(std::move(stem)), parameters_(std::move(parameters)) {}

  std::string name_for(const std::string& body) {
    const auto [entry, is_new] = names_.try_emplace(body, stem_ + std::to_string(names_.size()));
    if (is_new)
      source_ += fmt::format("{} {}({}) {{\n{}}}\n\n", result_, entry->second, parameters_, body);
    return entry->second;
  }
  const std::string& source() const { return source_; }

 private:
  std::string result_, stem_, parameters_, source_;
  std::map<std::string, std::string> names_;
};

std::string checks_source(const Plan& plan) {
  std::string checks;
  for (const ShapeCheck& check : plan.checks) {
    std::vector<std::string> tests;
    tests.reserve(check.any_of.size());
    for (const Comparison& c : check.any_of)
      tests.push_back(fmt::format("{} {} {}", cpp_dim(c.left, plan),
                                  c.or_less ? "<=" : "==", cpp_dim(c.right, plan)));
    checks += fmt::format("  if (!({}))\n    return {};\n", fmt::join(tests, " || "),
                          cpp_string(check.message));
  }
  return fmt::format("const char* failed_check(const Size* sizes) {{\n{}  return nullptr;\n}}\n",
                     with_symbols(plan, "Size", "sizes", checks));
}

std::string sizes_source(const Plan& plan, const MemoryPlan& memory) {
  Functions formulas("Size", "size", "const Size* sizes");
  const auto formula = [&](const Dim& dim) {
    return formulas.name_for(
        with_symbols(plan, "Size", "sizes", fmt::format("  return {};\n", cpp_dim(dim, plan))));
  };
  std::vector<std::string> dims, buffers;
  for (const Port& output : plan.outputs)
    std::ranges::transform(output.type.shape, std::back_inserter(dims), formula);
  buffers.reserve(memory.slots.size());
  for (const MemoryPlan::Slot& slot : memory.slots) {
    buffers.push_back(fmt::format(
        "/* {}: steps {} to {} */ {{{}, {{{}}}}}", buffers.size(), slot.first_step, slot.last_step,
        formula(plan.buffers[slot.buffer].bytes()), fmt::join(slot.below, ", ")));
  }
  return formulas.source() + array_source("Formula", "output_dims", dims) + '\n' +
         array_source("BufferInfo", "buffers", buffers);
}

std::string step_entry(const Step& step, const Plan& plan, const MemoryPlan& memory,
                       Functions& calls) {
  std::vector<std::string> arguments{"frame.executor"};
  for (const std::string& symbol : step.call.symbols)
    arguments.push_back(cpp_dim(Dim::symbol(symbol), plan));
  std::vector<int64_t> places;
  for (const KernelCall::Pointer& pointer : step.call.pointers) {
    const auto [function, place] = find_place(pointer.buffer, plan, memory);
    arguments.push_back(fmt::format(
        "frame.{}<{}>(places[{}]{})", function, cpp_type(plan.buffers[pointer.buffer].dtype),
        places.size(), pointer.offset == 0 ? "" : ", " + cpp_dim(pointer.offset, plan)));
    places.push_back(place);
  }
  const std::string call =
      fmt::format("  {}({});\n", step.call.kernel, fmt::join(arguments, ",\n      "));
  return fmt::format("{{{}, {{{}}}, {}}}",
                     calls.name_for(with_symbols(plan, "Index", "frame.symbols", call)),
                     fmt::join(places, ", "), cpp_string(origin_in_errors(step)));
}

std::string steps_source(const Plan& plan, const MemoryPlan& memory) {
  Functions calls("void", "call", "const Frame& frame, const Index* places");
  std::vector<std::string> steps;
  steps.reserve(plan.steps.size());
  for (const Step& step : plan.steps) {
    steps.push_back(fmt::format("/* {}: {} */ {}", steps.size(), step.call.kernel,
                                step_entry(step, plan, memory, calls)));
  }
  return calls.source() + array_source("StepInfo", "steps", steps);
}

}  // namespace

std::string program_source(const Plan& plan, const MemoryPlan& memory) {
  std::vector<std::string> symbols;
  symbols.reserve(plan.symbols.size());
  for (const Symbol& symbol : plan.symbols)
    symbols.push_back(
        fmt::format("{{{}, {}, {}}}", cpp_string(symbol.name), symbol.range.min, symbol.range.max));
  return fmt::format(R"(// The model's signature, shapes, buffers and steps. Emitted by ingot.
#include "kernels.h"
#include "runtime/program.h"

namespace ingot::rt {{
namespace {{

{}
{}
{}
{}
{}
{}
}}  // namespace

constexpr Program program{{
    .signature = {{{}, inputs, {}, outputs}},
    .symbol_count = {},
    .symbols = symbols,
    .failed_check = failed_check,
    .output_dims = output_dims,
    .buffer_count = {},
    .buffers = buffers,
    .step_count = {},
    .steps = steps,
}};

}}  // namespace ingot::rt
)",
                     ports_source("input", plan.inputs), ports_source("output", plan.outputs),
                     array_source("SymbolInfo", "symbols", symbols), checks_source(plan),
                     sizes_source(plan, memory), steps_source(plan, memory), plan.inputs.size(),
                     plan.outputs.size(), plan.symbols.size(), memory.slots.size(),
                     plan.steps.size());
}

}  // namespace ingot
