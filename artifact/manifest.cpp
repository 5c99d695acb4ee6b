#include "artifact/manifest.h"

#include <ranges>

#include "frontends/model.h"
#include "frontends/outputs.h"
#include "graph/regions.h"
#include "ops/ops.h"
#include "ops/scatter.h"

namespace ingot {
namespace {

/// How many pairs of a table and its indices a node's operands begin with.
int table_count(Value node) {
  if (const auto* lookup = node.as<Lookup>()) return lookup->tables;
  if (node.as<MultiGather>()) return static_cast<int>(node.operands().size()) / 2;
  return is_gather(node) ? 1 : 0;
}

int indexed_axis(Value node) {
  if (const auto* gather = node.as<Gather>()) return gather->axis;
  const auto* elements = node.as<GatherElements>();
  return elements ? elements->axis : 0;
}

/// Follows an input's values through views, concats and casts to the gathers that they index.
std::optional<Dim> find_index_limit(Value input) {
  std::optional<Dim> limit;
  std::set<int> seen;
  for (std::vector<Value> pending{input}; !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    for (const Value user : value.users()) {
      const std::vector<Value> operands = user.operands();
      for (int i = 1, end = 2 * table_count(user); i < end; i += 2) {
        if (operands[i] != value) continue;
        const Dim size = operands[i - 1].size(indexed_axis(user));
        limit = min(limit.value_or(size), size);
      }
      if (const auto* scatter = user.as<Scatter>(); scatter && operands[1] == value)
        limit = min(limit.value_or(max_size), user.size(scatter->axis));
      const auto* elementwise = user.as<Elementwise>();
      const bool passes_on =
          is_view(user) || user.as<Concat>() || (elementwise && elementwise->program.is_cast());
      if (passes_on && seen.insert(user.id()).second) pending.push_back(user);
    }
  }
  return limit;
}

std::string buffer_name(BufferId id, const Plan& plan, const MemoryPlan& memory) {
  const auto [kind, number] = find_place(id, plan, memory);
  return fmt::format("{} {}", kind, number);
}

Manifest::Result describe_result(const Strided& place, const Plan& plan, const MemoryPlan& memory) {
  const Buffer& buffer = plan.buffers[place.buffer];
  const bool is_output = buffer.kind == Buffer::Kind::output;
  return {is_output,
          is_output ? buffer.port : memory.slot_of.at(place.buffer),
          {place.dtype, place.shape},
          place.offset,
          place.strides};
}

/// The type that it multiplies in, if it is a product.
std::optional<DType> arithmetic_of(const Task& any) {
  if (const auto* task = std::get_if<ProductTask>(&any)) return task->a.dtype;
  if (const auto* task = std::get_if<AttentionTask>(&any)) return task->q.dtype;
  if (const auto* task = std::get_if<ConvTask>(&any))
    return task->table ? task->weights.dtype : task->window.input.dtype;
  if (const auto* task = std::get_if<CodedProductTask>(&any))
    return task->encoding.rounds_activations ? DType::i8 : task->a.dtype;
  return std::holds_alternative<IntegerProductTask>(any) ? std::optional(DType::i8) : std::nullopt;
}

Manifest::Step summarize_step(const Step& step, const Plan& plan, const MemoryPlan& memory) {
  Manifest::Step summary{step.call.kernel,
                         step.call.config,
                         step.dims,
                         step.operations,
                         step.origins,
                         step.flops,
                         step.bytes,
                         {},
                         {}};
  summary.result = describe_result(step.result, plan, memory);
  for (const KernelCall::Pointer& pointer : step.call.pointers) {
    std::vector<std::string>& list = pointer.is_written ? summary.writes : summary.reads;
    const std::string name = buffer_name(pointer.buffer, plan, memory);
    if (std::ranges::count(list, name) == 0) list.push_back(name);
  }
  for (const Step& part : step.parts) {
    summary.arithmetic = arithmetic_of(part.task).value_or(summary.arithmetic);
  }
  if (const auto* task = std::get_if<ProductTask>(&step.task);
      task && step.earlier_tasks.empty() && step.parts.empty())
    summary.product = {task->batch, task->m, task->n, task->k};
  summary.arithmetic = arithmetic_of(step.task).value_or(summary.arithmetic);
  for (const Task& earlier : step.earlier_tasks | std::views::reverse) {
    if (const auto* task = std::get_if<ProductTask>(&earlier)) summary.arithmetic = task->a.dtype;
  }
  return summary;
}

}  // namespace

Manifest with_steps(Manifest manifest, const DeviceProfile& target, const Plan& plan,
                    const MemoryPlan& memory) {
  manifest.target = target;
  manifest.steps.clear();
  manifest.buffers.clear();
  for (const Step& step : plan.steps) manifest.steps.push_back(summarize_step(step, plan, memory));
  for (const MemoryPlan::Slot& slot : memory.slots) {
    manifest.buffers.push_back({plan.buffers[slot.buffer].bytes(), slot.first_step, slot.last_step,
                                slot.below, slot.cell});
  }
  return manifest;
}

Manifest describe_artifact(const std::string& name, const Graph& graph, const Emitted& emitted,
                           const DeviceProfile& target, Manifest manifest) {
  manifest.name = name;
  manifest.compiler_version = INGOT_VERSION;
  manifest.dims = graph.dims();
  manifest.late_dims = graph.late_dims();
  manifest.has_flow = emitted.plan.has_flow();
  manifest.checks = graph.checks();
  std::erase_if(manifest.checks, [&](const ShapeCheck& check) {
    return last_late_dim(check, manifest.late_dims).has_value();
  });
  for (const auto& [label, value] : graph.inputs()) {
    const std::optional<Dim> limit = find_index_limit(value);
    manifest.inputs.push_back(
        {{label, value.type()}, limit && emitted.plan.is_late(*limit) ? 1 : limit});
  }
  for (const auto& [label, elements] : graph.pinned_inputs()) {
    for (Manifest::Input& input : manifest.inputs) {
      if (input.port.name == label) input.pinned = elements;
    }
  }
  manifest.constant_inputs = graph.constant_inputs();
  manifest.outputs = emitted.plan.outputs;
  for (const StateLayout& state : emitted.plan.states)
    manifest.states.push_back({state.axis, state.first_shape});
  for (const auto& [label, weight] : graph.weights())
    manifest.weights.push_back({{label, weight.value.type()}, !weight.is_fixed});
  manifest.weight_bytes = emitted.weights.bytes;
  if (!emitted.links_weights()) manifest.weights_file = emitted.weights_file;
  manifest.declined = declined_fusions(graph);
  return with_steps(std::move(manifest), target, emitted.plan, emitted.memory);
}

std::set<std::string> split_dims_of(const Manifest& manifest) {
  std::set<std::string> names;
  for (const auto& [dim, range] : manifest.dims) {
    if (dim.find('@') == std::string::npos) continue;
    for (const Manifest::Input& input : manifest.inputs) {
      for (int axis = 0; axis < input.port.type.rank(); ++axis) {
        if (const auto name = name_before_split(dim, input.port.name, axis);
            name && !manifest.dims.contains(*name))
          names.insert(*name);
      }
    }
  }
  return names;
}

Graph load_as_compiled(const fs::path& model, const Manifest& manifest) {
  DimRanges bounded = manifest.dims;
  std::erase_if(bounded, [](const auto& dim) { return dim.second == Range{}; });
  const auto load = [&] {
    return load_model(model, bounded, split_dims_of(manifest),
                      manifest.states.empty() ? manifest.keep : std::vector<std::string>{});
  };
  return bounded.empty() || !fs::exists(model)
             ? load()
             : in_context("with the dimensions of the artifact", load);
}

void choose_as_compiled(Graph& model, const Manifest& manifest) {
  for (size_t i = 0; i < manifest.states.size(); ++i)
    model.state(manifest.state_inputs()[i].port.name, manifest.state_outputs()[i].name);
  if (manifest.cache_type) model.set_cache_type(*manifest.cache_type);
  select_outputs(model, manifest.keep, manifest.last);
}

const Tensor& find_input(const NamedTensors& inputs, const Port& port) {
  const auto given = inputs.find(port.name);
  if (given == inputs.end())
    fail("input {} is missing; the model takes {}", in_quotes(port.name), port.type);
  const Tensor& tensor = given->second;
  if (tensor.dtype() != port.type.dtype)
    fail("input {} is {}, but the model takes {}", in_quotes(port.name), tensor.type(), port.type);
  return tensor;
}

}  // namespace ingot
