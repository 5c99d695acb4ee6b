#include "backends/triton/launch_source.h"

#include <ranges>

#include "backends/emitted.h"
#include "backends/source/cpp_text.h"
#include "backends/triton/python_text.h"
#include "graph/dim_parts.h"

namespace ingot::triton {
namespace {

using Lines = std::vector<std::string>;

std::string variable_of(BufferId id, const Plan& plan, const MemoryPlan& memory) {
  const Buffer& buffer = plan.buffers[id];
  switch (buffer.kind) {
    case Buffer::Kind::input: return fmt::format("input{}", buffer.port);
    case Buffer::Kind::output: return fmt::format("output{}", buffer.port);
    case Buffer::Kind::constant: return fmt::format("weights[\"{}\"]", packed_name(id));
    case Buffer::Kind::workspace: break;
  }
  return fmt::format("buffer{}", memory.slot_of.at(id));
}

// A printed Dim is Python as well as C++.

std::string signature(const Plan& plan) {
  std::string dims, inputs;
  for (const auto& [name, identifier, range] : plan.symbols)
    dims += fmt::format("        {}: ({}, {}),\n", python_string(name), range.min, range.max);
  for (const auto& [name, type] : plan.inputs) {
    std::string shape;
    for (const Dim& dim : type.shape)
      shape += (dim.is_static() ? to_string(dim) : python_string(*dim.symbol_name())) + ", ";
    inputs += fmt::format("        {}: ({}, ({})),\n", python_string(name), torch_type(type.dtype),
                          shape);
  }
  return fmt::format("    dims = {{\n{}    }}\n    inputs = {{\n{}    }}\n", dims, inputs);
}

DimParts parts_of(const Plan& plan, const std::vector<std::vector<Launch>>& launches) {
  DimParts parts;
  for (const ShapeCheck& check : plan.checks) {
    for (const Comparison& c : check.any_of) {
      parts.add(c.left);
      parts.add(c.right);
    }
  }
  for (const Port& output : plan.outputs) {
    for (const Dim& dim : output.type.shape) parts.add(dim);
  }
  for (const Buffer& buffer : plan.buffers) parts.add(buffer.count);
  for (const Launch& launch : std::views::join(launches)) {
    // The size in a report of an index is a parameter too.
    for (const Dim& size : launch.call.sizes) parts.add(size);
    for (const KernelCall::Pointer& pointer : launch.call.pointers) parts.add(pointer.offset);
  }
  return parts;
}

Lines opening(const Plan& plan, const DimParts& parts) {
  Lines lines{"weights = self.weights"};
  for (const std::string& name : plan.constant_inputs)
    lines.push_back(fmt::format("run.refuse_value_for({})", python_string(name)));
  for (const PinnedInput& pinned : plan.pinned_inputs)
    lines.push_back(fmt::format("run.require(run.inputs[{}].flatten().tolist() == {}, {})",
                                python_string(pinned.name), pinned.elements,
                                python_string(pinned.message())));
  for (const Symbol& symbol : plan.symbols)
    lines.push_back(
        fmt::format("{} = run.sizes[{}]", symbol.identifier, python_string(symbol.name)));
  for (const auto& [name, function, left, right] : parts.list())
    lines.push_back(fmt::format("{} = {}({}, {})", part_identifier(name), function,
                                cpp_dim(left, plan), cpp_dim(right, plan)));
  for (const ShapeCheck& check : plan.checks) {
    Lines tests;
    for (const Comparison& c : check.any_of)
      tests.push_back(fmt::format("{} {} {}", cpp_dim(c.left, plan),
                                  c.or_less ? "<=" : "==", cpp_dim(c.right, plan)));
    lines.push_back(
        fmt::format("run.require({}, {})", fmt::join(tests, " or "), python_string(check.message)));
  }
  for (int i = 0; const Port& input : plan.inputs)
    lines.push_back(fmt::format("input{} = run.inputs[{}]", i++, python_string(input.name)));
  for (int i = 0; const auto& [name, type] : plan.outputs) {
    Lines shape;
    for (const Dim& dim : type.shape) shape.push_back(cpp_dim(dim, plan));
    lines.push_back(fmt::format("output{} = run.output({}, {}, [{}])", i++, python_string(name),
                                torch_type(type.dtype), fmt::join(shape, ", ")));
  }
  return lines;
}

std::string launch_line(const Launch& launch, const Step& step, const Plan& plan,
                        const MemoryPlan& memory) {
  Lines arguments;
  for (const Dim& size : launch.call.sizes) arguments.push_back(cpp_dim(size, plan));
  for (const auto& [buffer, offset, is_written] : launch.call.pointers) {
    arguments.push_back(variable_of(buffer, plan, memory) +
                        (offset == 0 ? "" : fmt::format("[{} :]", cpp_dim(offset, plan))));
  }
  for (const Kernel::IndexReport& report : launch.kernel.reports()) {
    arguments.push_back(fmt::format("run.index_report({}, {})",
                                    python_string(origin_in_errors(step)),
                                    cpp_dim(report.size, plan)));
  }
  Lines sizes;
  for (const Dim& size : launch.kernel.large_sizes()) sizes.push_back(cpp_dim(size, plan));
  arguments.push_back(fmt::format("index_type({})", fmt::join(sizes, ", ")));
  return fmt::format("{}[grid({}, {})]({})", launch.call.kernel,
                     cpp_dim(launch.kernel.tasks(), plan), launch.kernel.workers(),
                     fmt::join(arguments, ", "));
}

}  // namespace

std::string model_class(const Plan& plan, const MemoryPlan& memory,
                        const std::vector<std::vector<Launch>>& launches,
                        const std::string& device) {
  // PyTorch's allocator hands a buffer on as soon as it is deleted.
  std::vector<Lines> before(plan.steps.size()), after(plan.steps.size());
  for (const MemoryPlan::Slot& slot : memory.slots) {
    const Buffer& buffer = plan.buffers[slot.buffer];
    const std::string name = variable_of(slot.buffer, plan, memory);
    before[slot.first_step].push_back(fmt::format(
        "{} = run.buffer({}, {})", name, torch_type(buffer.dtype), cpp_dim(buffer.count, plan)));
    after[slot.last_step].push_back("del " + name);
  }
  std::string body =
      fmt::format("        {}\n", fmt::join(opening(plan, parts_of(plan, launches)), "\n        "));
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    Lines lines = before[i];
    for (const Launch& launch : launches[i])
      lines.push_back(launch_line(launch, plan.steps[i], plan, memory));
    lines.insert(lines.end(), after[i].begin(), after[i].end());
    body += fmt::format("\n        # {}\n        {}\n", describe_step(plan.steps[i]),
                        fmt::join(lines, "\n        "));
  }
  return fmt::format(
      "class Model(Launcher):\n    usual_device = {}\n{}\n    def launch(self, run: Run) -> "
      "None:\n{}",
      python_string(device), signature(plan), body);
}

}  // namespace ingot::triton
