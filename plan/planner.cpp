#include "plan/planner.h"

#include <ranges>
#include <unordered_map>

#include "graph/leaves.h"
#include "ops/constants.h"
#include "ops/ops.h"
#include "ops/scatter.h"
#include "plan/loop_planner.h"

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

/// The place of a choice as that of one of its operands, whose sizes are the same when it is taken.
Strided with_type(const Strided& place, const Type& type) {
  Strided own = place.is_dense() ? Strided::dense(place.buffer, type) : place;
  own.offset = place.offset;
  own.shape = type.shape;
  return own;
}

class Planner {
 public:
  Planner(const Graph& graph, const Abilities& abilities) : graph_(graph), abilities_(abilities) {}

  Plan plan() && {
    add_ports();
    plan_.symbols = collect_symbols(plan_.inputs);
    plan_.late_dims = graph_.late_dims();
    for (const Dim& late : plan_.late_dims)
      plan_.symbols.push_back({to_string(late), "n_" + to_string(late), late.range()});
    plan_.constant_inputs = graph_.constant_inputs();
    plan_.pinned_inputs = graph_.pinned_inputs();
    plan_.checks = graph_.checks();

    const std::vector<Value> nodes = graph_.nodes();
    for (const Value node : std::views::reverse(nodes)) pass_destination_up(node);
    for (const Value node : nodes) {
      deliver(late_copies_[node.id()]);
      steps_.enter(regions_.of(node));
      if (unread_.contains(node.id())) continue;
      if (!places_.contains(node.id())) places_.emplace(node.id(), lower(node));
      const Strided& place = places_.at(node.id());
      for (const Strided& wanted : wanted_[node.id()]) {
        if (!wanted.same_place(place)) steps_.copy(node, place, wanted);
      }
    }
    deliver(last_copies_);
    return std::move(plan_);
  }

 private:
  void add_ports() {
    const std::vector<NamedValue> inputs = graph_.inputs(), outputs = graph_.outputs();
    const std::vector<StateValues> states = state_values(graph_);
    for (const NamedValue& input : std::span(inputs).first(inputs.size() - states.size())) {
      const Type& type = input.value.type();
      places_.emplace(input.value.id(),
                      Strided::dense(add_port(Buffer::Kind::input, input, type.dtype), type));
    }
    for (const NamedValue& output : std::span(outputs).first(outputs.size() - states.size())) {
      const Type& type = output.value.type();
      want_as_output(output.value,
                     Strided::dense(add_port(Buffer::Kind::output, output, type.dtype), type));
    }
    for (const StateValues& state : states)
      add_state(inputs[plan_.inputs.size()], outputs[plan_.outputs.size()], state);
  }

  BufferId add_port(Buffer::Kind kind, const NamedValue& port, DType stored) {
    std::vector<Port>& ports = kind == Buffer::Kind::input ? plan_.inputs : plan_.outputs;
    plan_.buffers.push_back(
        {kind, stored, element_count(port.value.shape()), static_cast<int>(ports.size())});
    ports.push_back({port.name, port.value.type()});
    return static_cast<BufferId>(plan_.buffers.size()) - 1;
  }

  void want_as_output(Value value, const Strided& port) {
    // A constant is met where it is first read, which may be in a loop.
    if (regions_.of(value).loop < 0)
      wanted_[value.id()].push_back(port);
    else
      last_copies_.push_back({value, port, {}});
  }

  /// A past that lies where the concat wants it is not copied.
  void add_state(const NamedValue& input, const NamedValue& output, const StateValues& state) {
    const StateLayout& layout = plan_.states.emplace_back(lay_out_state(graph_, state));
    const auto [past, next] = stored_values(state);
    const BufferId from = add_port(Buffer::Kind::input, input, layout.dtype),
                   to = add_port(Buffer::Kind::output, output, layout.dtype);
    places_.emplace(past.id(), layout.place(layout.is_in_place ? to : from, past.shape()));
    if (past != state.input) {
      unread_.insert(state.input.id());
      if (state.output.users().empty() &&
          std::ranges::count(graph_.outputs(), state.output, &NamedValue::value) == 1)
        unread_.insert(state.output.id());
    }
    want_as_output(next, layout.place(to, next.shape()));
    if (!layout.is_in_place) return;
    std::vector<Strided>& wanted = wanted_[next.id()];
    std::swap(wanted.front(), wanted.back());
    for (Value scatter = next; scatter.as<Scatter>(); scatter = scatter.operand(0))
      hints_.emplace(scatter.operand(0).id(), wanted.front());
  }

  struct Copy {
    Value value;
    Strided to;
    Region region;
  };

  /// `user` needs `value` in that place, and would itself run in the region. A value that runs at
  /// other times cannot be put there ahead.
  void want(Value user, Value value, const Strided& place, const Region& region) {
    if (regions_.of(value) == region)
      wanted_[value.id()].push_back(place);
    else
      late_copies_[user.id()].push_back({value, place, region});
  }

  void deliver(const std::vector<Copy>& copies) {
    for (const auto& [value, to, region] : copies) {
      steps_.enter(region);
      steps_.copy(value, places_.at(value.id()), to);
    }
  }

  LoopPlanner& loop_of(Value end) {
    const Value start = end.as<LoopEnd>() ? end.operand(0) : end;
    return loops_.try_emplace(start.id(), start, steps_).first->second;
  }

  /// The place where a node should compute its result, if a user has a wish.
  std::optional<Strided> destination(Value node) {
    if (const auto& wanted = wanted_[node.id()]; !wanted.empty()) return wanted.front();
    if (const auto hint = hints_.find(node.id()); hint != hints_.end()) return hint->second;
    return std::nullopt;
  }

  void pass_destination_up(Value node) {
    std::optional<Strided> place = destination(node);
    const Region& region = regions_.of(node);
    if (!place && (node.as<Concat>() || node.as<Choose>()))
      place = hints_.emplace(node.id(), steps_.new_buffer(node.type())).first->second;
    if (const auto* concat = node.as<Concat>()) {
      Dim start = 0;
      for (const Value part : node.operands()) {
        want(node, part, place->sliced(concat->axis, start, part.size(concat->axis)), region);
        start += part.size(concat->axis);
      }
    } else if (const auto* choose = node.as<Choose>()) {
      for (size_t i = 0; const Value option : node.operands())
        want(node, option, with_type(*place, option.type()),
             region.where(choose->condition_of(i++)));
    } else if (node.as<LoopEnd>()) {
      const LoopPlanner& loop = loop_of(node);
      for (size_t i = 0; const Value part : loop.parts().stacked)
        want(node, part, loop.slot_of(i++), region);
    } else if (!is_view(node) || regions_.of(node.operand(0)) != region) {
      return;
    } else if (node.as<Reshape>()) {
      // Where heads are merged, their producer writes them side by side, and no copy is due.
      if (!place && node.operand(0).as<Transpose>() && node.operand(0).operand(0).has_one_user())
        place = hints_.emplace(node.id(), steps_.new_buffer(node.type())).first->second;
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
        node.as<Concat>() || node.as<Scatter>() || element_count(node.shape()) == 0)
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
    if (const std::optional<Strided> place = lower_control(node, operands)) return *place;

    std::optional<Strided> result = destination(node);
    if (node.as<MultiGather>()) {
      for (size_t i = 0; i < operands.size(); i += 2)
        operands[i] = steps_.made_dense(node.operand(i), operands[i]);
      if (result && !result->index_map({1}).is_dense()) result.reset();
    }
    // Kernels move the terms of 8-bit floats in pairs.
    if (node.as<Gemm>() && node.operand(0).dtype() == DType::f8)
      operands[0] = steps_.made_dense(node.operand(0), operands[0]);
    if (!result) result = turned_destination(node, operands);
    if (!result) result = steps_.new_buffer(node.type());
    if (node.as<Scatter>() && !operands[0].same_place(*result))
      steps_.copy(node.operand(0), operands[0], *result);
    if (!node.as<Concat>() && element_count(node.shape()) != 0) {
      steps_.add(make_task({node, operands, *result, abilities_.forms}), operation_names(node),
                 to_string(node.op().extract_dims(node.operand_types())), node, operands, *result);
    }
    return *result;
  }

  /// The nodes that have no value get a place that nothing reads.
  std::optional<Strided> lower_control(Value node, Places operands) {
    const Region& region = regions_.of(node);
    if (node.as<Choose>()) return destination(node);
    if (node.as<LoopValue>()) return loop_of(node.operand(0)).place_of(node);
    if (const auto* read = node.as<ReadSize>())
      steps_.add({Control::Kind::read,
                  region.guard(),
                  node_label(node),
                  {{read->symbol, {}}},
                  {},
                  operands[0]});
    else if (const auto* draw = node.as<DrawSeed>())
      steps_.add({Control::Kind::draw, region.guard(), node_label(node), {{draw->symbol, {}}}});
    else if (node.as<LoopStart>())
      loop_of(node).start(region, operands);
    else if (const auto* end = node.as<LoopEnd>())
      loop_of(node).end(operands.subspan(1 + end->definitions, loop_of(node).parts().next.size()));
    else
      return std::nullopt;
    return Strided{};
  }

  Strided reshape(Value node, const Strided& before) {
    if (const auto after = before.reshaped(node.shape())) return *after;
    // A copy is due. Make it to where the result is wanted, if strides can express that.
    if (const auto after = destination(node)) {
      if (const auto target = after->reshaped(before.shape)) {
        steps_.copy(node, before, *target);
        return *after;
      }
    }
    return Strided::dense(steps_.made_dense(node, before).buffer, node.type());
  }

  const Graph& graph_;
  const Abilities& abilities_;
  const Regions regions_{graph_};
  Plan plan_;
  StepList steps_{graph_, abilities_.forms, plan_};
  std::map<int, LoopPlanner> loops_;
  std::unordered_map<int, std::vector<Copy>> late_copies_;  // By the user that waits for them.
  std::vector<Copy> last_copies_;
  std::set<int> unread_;                                  // The wide ends of a narrowed cache.
  std::unordered_map<int, Strided> places_;               // Where each node's result is.
  std::unordered_map<int, std::vector<Strided>> wanted_;  // Where it must also be.
  std::unordered_map<int, Strided> hints_;                // Where it would save a user a copy.
  std::unordered_map<int, Strided> turned_hints_;         // The same, with another axis innermost.
};

}  // namespace

Plan make_plan(const Graph& graph, const Abilities& abilities) {
  return Planner(graph, abilities).plan();
}

}  // namespace ingot
