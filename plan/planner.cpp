#include "plan/planner.h"

#include <ranges>
#include <unordered_map>

#include "graph/leaves.h"
#include "ops/constants.h"
#include "ops/ops.h"
#include "passes/roundable_products.h"

namespace ingot {
namespace {

std::vector<Symbol> collect_symbols(const std::vector<Port>& inputs) {
  std::vector<Symbol> symbols;
  for (const Port& input : inputs) {
    for (const Dim& dim : input.type.shape) {
      const std::optional<std::string> name = dim.symbol_name();
      if (!name || std::ranges::count(symbols, *name, &Symbol::name) > 0) continue;
      symbols.push_back({*name,
                         is_identifier(*name) ? "n_" + *name : fmt::format("n{}", symbols.size()),
                         dim.range()});
    }
  }
  return symbols;
}

std::vector<std::string> operation_names(Value node) {
  std::vector<std::string> names{std::string(node.op().name())};
  if (const auto* reduce = node.as<Reduce>()) names = {to_string(reduce->kind)};
  if (const auto* arg = node.as<ArgReduce>())
    names = {arg->kind == ArgReduce::Kind::max ? "argmax" : "argmin"};
  if (const auto* norm = node.as<Norm>())
    names = {norm->kind == Norm::Kind::layer ? "layer_norm" : "rms_norm"};
  const ScalarProgram* program = node.op().epilogue();
  if (const auto* elementwise = node.as<Elementwise>()) {
    program = &elementwise->program;
    names.assign(program->function_names().empty() ? 1 : 0, program->is_cast() ? "cast" : "fill");
  }
  if (program) {
    for (const std::string_view function : program->function_names()) names.emplace_back(function);
  }
  return names;
}

class Planner {
 public:
  Planner(const Graph& graph, const Abilities& abilities) : graph_(graph), abilities_(abilities) {}

  Plan plan() && {
    for (const auto& [name, value] : graph_.inputs())
      places_.emplace(value.id(), add_port(Buffer::Kind::input, name, value));
    for (const auto& [name, value] : graph_.outputs())
      wanted_[value.id()].push_back(add_port(Buffer::Kind::output, name, value));
    plan_.symbols = collect_symbols(plan_.inputs);
    plan_.constant_inputs = graph_.constant_inputs();
    plan_.pinned_inputs = graph_.pinned_inputs();
    plan_.checks = graph_.checks();

    const std::vector<Value> nodes = graph_.nodes();
    for (const Value node : std::views::reverse(nodes)) pass_destination_up(node);
    for (const Value node : nodes) {
      if (!node.as<Input>()) places_.emplace(node.id(), lower(node));
      const Strided& place = places_.at(node.id());
      for (const Strided& wanted : wanted_[node.id()]) {
        if (!wanted.same_place(place)) copy(node, place, wanted);
      }
    }
    return std::move(plan_);
  }

 private:
  Strided add_port(Buffer::Kind kind, const std::string& name, Value value) {
    std::vector<Port>& ports = kind == Buffer::Kind::input ? plan_.inputs : plan_.outputs;
    plan_.buffers.push_back(
        {kind, value.dtype(), element_count(value.shape()), static_cast<int>(ports.size())});
    ports.push_back({name, value.type()});
    return Strided::dense(static_cast<BufferId>(plan_.buffers.size()) - 1, value.type());
  }

  Strided new_buffer(const Type& type) {
    return Strided::dense(plan_.add_workspace(type.dtype, element_count(type.shape)), type);
  }

  /// The place where a node should compute its result, if a user has a wish.
  std::optional<Strided> destination(Value node) {
    if (const auto& wanted = wanted_[node.id()]; !wanted.empty()) return wanted.front();
    if (const auto hint = hints_.find(node.id()); hint != hints_.end()) return hint->second;
    return std::nullopt;
  }

  void pass_destination_up(Value node) {
    std::optional<Strided> place = destination(node);
    if (const auto* concat = node.as<Concat>()) {
      if (!place) place = hints_.emplace(node.id(), new_buffer(node.type())).first->second;
      Dim start = 0;
      for (const Value part : node.operands()) {
        wanted_[part.id()].push_back(place->sliced(concat->axis, start, part.size(concat->axis)));
        start += part.size(concat->axis);
      }
    } else if (node.as<Reshape>()) {
      // Where heads are merged, their producer writes them side by side, and no copy is due.
      if (!place && node.operand(0).as<Transpose>() && node.operand(0).operand(0).has_one_user())
        place = hints_.emplace(node.id(), new_buffer(node.type())).first->second;
      if (!place) return;
      if (const auto before = place->reshaped(node.operand(0).shape()))
        hints_.emplace(node.operand(0).id(), *before);
    } else if (const auto* transpose = node.as<Transpose>(); place && transpose) {
      (transpose->order.back() == node.rank() - 1 ? hints_ : turned_hints_)
          .emplace(node.operand(0).id(), place->transposed(inverse_order(transpose->order)));
    }
  }

  /// The place across the grain that would save a copy, if the node's kernel writes there well.
  std::optional<Strided> turned_destination(Value node, const std::vector<Strided>& operands) {
    const auto hint = turned_hints_.find(node.id());
    if (hint == turned_hints_.end() || !abilities_.writes_turned || !node.has_one_user() ||
        node.as<Concat>() || element_count(node.shape()) == 0)
      return std::nullopt;
    if (!abilities_.writes_turned(make_task({node, operands, hint->second, abilities_.forms}),
                                  plan_))
      return std::nullopt;
    return hint->second;
  }

  Strided lower(Value node) {
    if (node.is_constant()) return Strided::dense(plan_.add_constant(recipe_of(node)), node.type());
    std::vector<Strided> operands;
    for (const Value operand : node.operands()) operands.push_back(places_.at(operand.id()));

    if (const auto* op = node.as<Transpose>()) return operands[0].transposed(op->order);
    if (const auto* op = node.as<Slice>())
      return operands[0].sliced(op->axis, op->start, op->count, op->step);
    if (const auto* op = node.as<Broadcast>()) return operands[0].broadcast_to(op->shape);
    if (node.as<Reshape>()) return reshape(node, operands[0]);

    std::optional<Strided> result = destination(node);
    if (node.as<MultiGather>()) {
      for (size_t i = 0; i < operands.size(); i += 2)
        operands[i] = made_dense(node.operand(i), operands[i]);
      if (result && !result->index_map({1}).is_dense()) result.reset();
    }
    if (!result) result = turned_destination(node, operands);
    if (!result) result = new_buffer(node.type());
    if (!node.as<Concat>() && element_count(node.shape()) != 0) {
      add_step(make_task({node, operands, *result, abilities_.forms}), operation_names(node),
               to_string(node.op().extract_dims(node.operand_types())), node, *result);
    }
    return *result;
  }

  Strided reshape(Value node, const Strided& before) {
    if (const auto after = before.reshaped(node.shape())) return *after;
    // A copy is due. Make it to where the result is wanted, if strides can express that.
    if (const auto after = destination(node)) {
      if (const auto target = after->reshaped(before.shape)) {
        copy(node, before, *target);
        return *after;
      }
    }
    return Strided::dense(made_dense(node, before).buffer, node.type());
  }

  Strided made_dense(Value node, const Strided& place) {
    if (place.is_dense()) return place;
    Strided dense = new_buffer({place.dtype, place.shape});
    copy(node, place, dense);
    return dense;
  }

  void copy(Value node, const Strided& from, Strided to) {
    to.shape = from.shape;  // Equal by a check at entry, if not by formula.
    if (element_count(from.shape) != 0)
      add_step(MapTask::of(ScalarProgram::identity(from.dtype), {&from, 1}, to, abilities_.forms),
               {"copy"}, "", node, to);
  }

  void add_step(Task task, std::vector<std::string> operations, std::string dims, Value node,
                const Strided& result) {
    const auto [flops, bytes] = task_cost(task);
    const auto note_rounding = [&](auto& any) {
      if constexpr (requires { any.is_roundable; })
        any.is_roundable = roundable_.contains(node.id());
    };
    std::visit(note_rounding, task);
    if (dims.empty()) dims = to_string(node.type());
    plan_.steps.push_back({std::move(task), std::move(operations), std::move(dims),
                           origins_of_step(node), flops, bytes, node.op().needs_search(), node.id(),
                           result});
  }

  /// The node's origins, then those of the views and concats that it reads through and that no
  /// step has claimed.
  std::vector<std::string> origins_of_step(Value node) {
    std::vector<std::string> origins = node.origins();
    for (std::vector<Value> pending = node.operands(); !pending.empty();) {
      const Value operand = pending.back();
      pending.pop_back();
      if ((!is_view(operand) && !operand.as<Concat>()) || !claimed_.insert(operand.id()).second)
        continue;
      for (const std::string& origin : operand.origins()) {
        if (std::ranges::count(origins, origin) == 0) origins.push_back(origin);
      }
      std::ranges::copy(operand.operands(), std::back_inserter(pending));
    }
    return origins;
  }

  const Graph& graph_;
  const std::set<int> roundable_ = roundable_products(graph_);
  const Abilities& abilities_;
  Plan plan_;
  std::unordered_map<int, Strided> places_;               // Where each node's result is.
  std::unordered_map<int, std::vector<Strided>> wanted_;  // Where it must also be.
  std::unordered_map<int, Strided> hints_;                // Where it would save a user a copy.
  std::unordered_map<int, Strided> turned_hints_;         // The same, with another axis innermost.
  std::set<int> claimed_;
};

}  // namespace

Plan make_plan(const Graph& graph, const Abilities& abilities) {
  return Planner(graph, abilities).plan();
}

}  // namespace ingot
