#include "backends/source/program_source.h"

#include "backends/source/action_table.h"
#include "backends/source/cpp_text.h"
#include "backends/source/kernel_writer.h"
#include "graph/control.h"
#include "graph/dim_parts.h"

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
  std::string text;
  std::vector<std::string> infos;
  for (const Port& port : ports) {
    const std::string prefix = fmt::format("{}{}", role, infos.size());
    std::vector<std::string> sizes, names;
    for (const Dim& dim : port.type.shape.empty() ? Shape{1} : port.type.shape) {
      sizes.push_back(dim.is_static() ? to_string(dim) : "-1");
      names.push_back(dim.is_static() ? "nullptr"
                                      : cpp_string(dim.symbol_name().value_or(stored_text(dim))));
    }
    text += fmt::format("constexpr int64_t {}_shape[] = {{{}}};\n", prefix, fmt::join(sizes, ", "));
    text +=
        fmt::format("constexpr const char* {}_names[] = {{{}}};\n", prefix, fmt::join(names, ", "));
    infos.push_back(fmt::format("{{{0}, as_dtype({1}), {2}, {3}_shape, {3}_names}}",
                                cpp_string(port.name), static_cast<int>(port.type.dtype),
                                port.type.rank(), prefix));
  }
  return text + array_source("ingot_tensor_info", role + "s", infos);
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

std::string pinned_inputs_source(const Plan& plan) {
  std::vector<std::string> entries;
  for (const PinnedInput& pinned : plan.pinned_inputs) {
    const auto port = std::ranges::find(plan.inputs, pinned.name, &Port::name);
    for (int position = 0; const int64_t value : pinned.elements) {
      entries.push_back(fmt::format("{{{}, {{{}, {}, {}}}, {}}}", port - plan.inputs.begin(),
                                    size_of(port->type.dtype), position++, value,
                                    cpp_string(pinned.message())));
    }
  }
  return fmt::format("{}", fmt::join(entries, ", "));
}

std::string states_source(const Plan& plan) {
  const auto first_size = [&](const Dim& size) {
    for (size_t input = 0; !size.is_static(); ++input) {
      const Shape& shape = plan.inputs.at(input).type.shape;
      if (const auto axis = std::ranges::find(shape, size); axis != shape.end())
        return fmt::format("{{{}, {}}}", input, axis - shape.begin());
    }
    return fmt::format("{{-1, {}}}", size);
  };
  std::vector<std::string> rows;
  for (const StateLayout& state : plan.states) {
    std::vector<std::string> sizes;
    std::ranges::transform(state.first_shape, std::back_inserter(sizes), first_size);
    rows.push_back(fmt::format("{{{}, {}, {}, {}, {{{}}}}}", static_cast<int>(state.dtype),
                               state.axis.value_or(-1), state.is_in_place, state.may_stay,
                               fmt::join(sizes, ", ")));
  }
  return array_source("StateInfo", "states", rows);
}

std::string signatures_source(const Plan& plan) {
  const size_t states = plan.states.size();
  return fmt::format(R"(    .signature = {{{0}, inputs, {1}, outputs}},
    .of_calls = {{{2}, inputs, {3}, outputs}},
    .of_states = {{{4}, inputs + {2}, {4}, outputs + {3}}},)",
                     plan.inputs.size(), plan.outputs.size(), plan.inputs.size() - states,
                     plan.outputs.size() - states, states);
}

std::string checks_source(const std::vector<ShapeCheck>& all, SizeTable& sizes) {
  std::vector<std::string> checks;
  checks.reserve(all.size());
  for (const ShapeCheck& check : all)
    checks.push_back(fmt::format("{{{}, {}}}", sizes.number_of(check), cpp_string(check.message)));
  return array_source("CheckInfo", "checks", checks);
}

std::string memory_source(const Plan& plan, const MemoryPlan& memory, SizeTable& sizes) {
  std::vector<std::string> dims, buffers;
  for (const Port& output : plan.outputs) {
    for (const Dim& dim : output.type.shape) dims.push_back(std::to_string(sizes.number_of(dim)));
  }
  buffers.reserve(memory.slots.size());
  for (const MemoryPlan::Slot& slot : memory.slots) {
    buffers.push_back(fmt::format("/* {}: steps {} to {} */ {{{}, {{{}}}, {}}}", buffers.size(),
                                  slot.first_step, slot.last_step,
                                  sizes.number_of(plan.buffers[slot.buffer].bytes()),
                                  fmt::join(slot.below, ", "), slot.cell.value_or(-1)));
  }
  return array_source("int", "output_dims", dims) + '\n' +
         array_source("BufferInfo", "buffers", buffers);
}

/// No number stands in the text of the call, so that the steps of a kernel share one.
std::string step_entry(const Step& step, const Plan& plan, const MemoryPlan& memory,
                       SizeTable& sizes, Functions& calls) {
  std::vector<int64_t> places;
  const auto place = [&](int64_t value) {
    places.push_back(value);
    return fmt::format("places[{}]", places.size() - 1);
  };
  const auto size = [&](const Dim& dim) {
    return dim.is_static() ? place(dim.value())
                           : fmt::format("frame.sizes[{}]", place(sizes.number_of(dim)));
  };
  std::vector<std::string> arguments{"frame.executor"};
  std::ranges::transform(step.call.sizes, std::back_inserter(arguments), size);
  for (const KernelCall::Pointer& pointer : step.call.pointers) {
    const auto [function, number] = find_place(pointer.buffer, plan, memory);
    std::string position = place(number);
    if (pointer.offset != 0) position += ", " + size(pointer.offset);
    arguments.push_back(fmt::format("frame.{}<{}>({})", function,
                                    cpp_type(plan.buffers[pointer.buffer].dtype), position));
  }
  const std::string call =
      fmt::format("  {}({});\n", step.call.kernel, fmt::join(arguments, ",\n      "));
  return fmt::format("{{{}, {{{}}}, {}}}", calls.name_for(call), fmt::join(places, ", "),
                     cpp_string(origin_in_errors(step)));
}

std::string steps_source(const Plan& plan, const MemoryPlan& memory, SizeTable& sizes) {
  Functions calls("void", "call", "const Frame& frame, const Index* places");
  std::vector<std::string> steps;
  steps.reserve(plan.steps.size());
  for (const Step& step : plan.steps) {
    steps.push_back(fmt::format("/* {}: {} */ {}", steps.size(), step.call.kernel,
                                step_entry(step, plan, memory, sizes, calls)));
  }
  return calls.source() + array_source("StepInfo", "steps", steps);
}

}  // namespace

std::string program_source(const Plan& plan, const MemoryPlan& memory, const VariantNames& names) {
  std::vector<std::string> symbols;
  symbols.reserve(plan.symbols.size());
  for (const Symbol& symbol : plan.symbols)
    symbols.push_back(
        fmt::format("{{{}, {}, {}}}", cpp_string(symbol.name), symbol.range.min, symbol.range.max));
  std::vector<std::string> constant_inputs(plan.constant_inputs.size() + 1, "nullptr");
  std::ranges::transform(plan.constant_inputs, constant_inputs.begin(), cpp_string);
  SizeTable sizes(plan);
  std::vector<ShapeCheck> all_checks = plan.checks;
  const auto late_checks = std::ranges::stable_partition(
      all_checks, [&](const ShapeCheck& check) { return !last_late_dim(check, plan.late_dims); });
  const std::string checks = checks_source(all_checks, sizes);
  const std::string buffers = memory_source(plan, memory, sizes);
  const std::string steps = steps_source(plan, memory, sizes);
  const std::vector<std::string> actions = ActionTable(plan, memory, all_checks, sizes).rows();
  std::vector<size_t> late_outputs;
  for (size_t i = 0; i < plan.outputs.size(); ++i) {
    if (std::ranges::any_of(plan.outputs[i].type.shape, std::bind_front(&Plan::is_late, &plan)))
      late_outputs.push_back(i);
  }
  return fmt::format(R"(// The model's signature, shapes, buffers and steps. Emitted by ingot.
{}#include "{}"
#include "runtime/api.h"
#include "runtime/element_types.h"

namespace ingot::rt {{
namespace {{

{}
{}
{}
{}
{}
{}
{}
{}
}}  // namespace

constexpr Program main_program{{
{}
    .states = states,
    .constant_inputs = constant_inputs,
    .pinned_inputs = {{{}}},
    .symbol_count = {},
    .late_count = {},
    .symbols = symbols,
    .formula_count = {},
    .formulas = formulas,
    .check_count = {},
    .checks = checks,
    .output_dims = output_dims,
    .buffer_count = {},
    .buffers = buffers,
    .step_count = {},
    .steps = steps,
    .action_count = {},
    .cell_count = {},
    .actions = actions,
    .late_outputs = {{{}}},
}};

}}  // namespace ingot::rt
)",
                     names.preamble(), names.file("kernels.h"), ports_source("input", plan.inputs),
                     ports_source("output", plan.outputs) + states_source(plan),
                     array_source("const char*", "constant_inputs", constant_inputs),
                     array_source("SymbolInfo", "symbols", symbols),
                     array_source("Formula", "formulas", sizes.rows()), checks, buffers,
                     steps + '\n' + array_source("Action", "actions", actions),
                     signatures_source(plan), pinned_inputs_source(plan), plan.symbols.size(),
                     plan.late_dims.size(), sizes.rows().size(),
                     all_checks.size() - late_checks.size(), memory.slots.size(), plan.steps.size(),
                     actions.size(), memory.cell_count, fmt::join(late_outputs, ", "));
}

}  // namespace ingot
