#include "graph/interpreter.h"

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "graph/leaves.h"
#include "graph/regions.h"
#include "runtime/float_mode.h"
#include "runtime/seeds.h"

namespace ingot {
namespace {

void bind_input(const NamedValue& input, const Tensor& given, Sizes& sizes) {
  const Type& type = input.value.type();
  bool fits = given.dtype() == type.dtype && given.rank() == type.rank();
  for (int axis = 0; fits && axis < type.rank(); ++axis) {
    const Dim& dim = type.shape[axis];
    const int64_t size = given.shape()[axis];
    if (const auto symbol = dim.symbol_name()) sizes.try_emplace(*symbol, size);
    fits = dim.evaluate(sizes) == size && size >= dim.range().min && size <= dim.range().max;
  }
  if (!fits)
    fail("input {} is {}, but the model takes {}", in_quotes(input.name), given.type(), type);
}

/// The nodes whose results reach a comparison, a truncation or a sine. There f64 is no better than
/// the f32 that the model asks for: log(2) / log(16) * 8 is 2 in f32, and just below it in f64.
std::unordered_set<int> before_edges(const std::vector<Value>& nodes) {
  std::unordered_set<int> found;
  for (const Value node : std::views::reverse(nodes)) {
    if (!node.op().has_edges() && !found.contains(node.id())) continue;
    for (const Value operand : node.operands()) {
      if (is_float(operand.dtype())) found.insert(operand.id());
    }
  }
  return found;
}

/// Tensors of one shape, along a new first axis.
Tensor stacked(const std::vector<Tensor>& parts, const Type& type, const Sizes& sizes) {
  Tensor result(is_float(type.dtype) ? DType::f64 : type.dtype, evaluate(type.shape, sizes));
  for (auto next = result.bytes().begin(); const Tensor& part : parts)
    next = std::ranges::copy(part.cast(result.dtype()).bytes(), next).out;
  return result;
}

class Interpreter {
 public:
  Interpreter(const Graph& graph, const NamedTensors& inputs, const NodeEvaluator& evaluator)
      : graph_(graph), evaluator_(evaluator) {
    for (const NamedValue& input : graph.inputs()) {
      const auto given = inputs.find(input.name);
      if (given == inputs.end()) fail("input {} is missing", in_quotes(input.name));
      bind_input(input, given->second, sizes_);
      values_.emplace(input.value.id(), given->second);
    }
    for (const Dim& late : graph.late_dims()) sizes_[late.symbol_name().value()] = late.range().min;
    for (const ShapeCheck& check : graph.checks())
      checks_[to_string(last_late_dim(check, graph.late_dims()).value_or(at_entry))].push_back(
          &check);
    for (size_t i = 0; const Value node : nodes_) {
      positions_[node.id()] = i++;
      for (const Value operand : node.operands()) ++reads_left_[operand.id()];
    }
  }

  NamedTensors run(const NodeObserver& observe) {
    check_after(at_entry);
    while (next_ < nodes_.size()) {
      const Value node = nodes_[next_++];
      if (!node.as<Input>()) in_context(node_label(node), [&] { visit(node, observe); });
    }
    NamedTensors outputs;
    for (const auto& [name, value] : graph_.outputs())
      outputs.emplace(name, value_of(value).cast(value.dtype()));
    return outputs;
  }

 private:
  static constexpr int at_entry = 0;

  struct LoopState {
    std::vector<Tensor> values;
    std::vector<std::vector<Tensor>> stacks;
  };

  Tensor value_of(Value node) const {
    // A constant's first user may be in a loop that made no turn.
    const auto found = values_.find(node.id());
    return found != values_.end() ? found->second : node.op().evaluate({{}, sizes_});
  }

  void check_after(const Dim& symbol) {
    for (const ShapeCheck* check : checks_[to_string(symbol)]) {
      if (!check->holds(sizes_)) fail("{} (with {})", check->message, sizes_);
    }
  }

  void define(const std::vector<std::pair<Dim, int64_t>>& changes) {
    for (const auto& [symbol, value] : changes) {
      if (value < symbol.range().min || value > symbol.range().max)
        fail("it computes the size {}, which is not from {} to {}", value, symbol.range().min,
             symbol.range().max);
      sizes_[symbol.symbol_name().value()] = value;
    }
    for (const auto& [symbol, value] : changes) check_after(symbol);
  }

  void visit(Value node, const NodeObserver& observe) {
    const Region& region = regions_.of(node);
    const bool runs = region.guard().evaluate(sizes_) > 0;
    if (const auto* op = node.as<ReadSize>())
      return define({{op->symbol, runs ? value_of(node.operand(0)).to_vector<int64_t>().at(0)
                                       : op->symbol.range().min}});
    if (const auto* op = node.as<DrawSeed>())
      return define({{op->symbol, runs ? seeds_.next() : 0}});
    if (node.as<LoopStart>()) return start_loop(LoopParts(node), runs);
    if (node.as<LoopEnd>()) return end_turn(LoopParts(node));
    if (runs) {
      Tensor result = compute(node);
      expect(result.shape() == evaluate(node.shape(), sizes_), "a result of the inferred shape");
      if (rounded_.contains(node.id()) && computed_type(node.dtype()) == DType::f32 &&
          result.dtype() == DType::f64)
        result = result.cast(DType::f32);
      observe(node, result);
      values_.insert_or_assign(node.id(), result);
    }
    for (const Value operand : node.operands()) {
      if (region.loop < 0 && --reads_left_[operand.id()] == 0 && !operand.is_output())
        values_.erase(operand.id());
    }
  }

  Tensor compute(Value node) {
    if (const auto* op = node.as<Choose>())
      return value_of(node.operand(op->condition.evaluate(sizes_) > 0 ? 0 : 1));
    if (const auto* op = node.as<LoopValue>()) {
      const LoopParts loop(node.operand(0));
      const LoopState& state = loops_.at(loop.start.id());
      if (node.operand(0) == loop.start || op->index < loop.next.size())
        return state.values[op->index];
      return stacked(state.stacks[op->index - loop.next.size()], op->type, sizes_);
    }
    std::vector<Tensor> operands;
    for (const Value operand : node.operands()) operands.push_back(value_of(operand));
    return evaluator_ ? evaluator_(node, operands, sizes_) : node.op().evaluate({operands, sizes_});
  }

  void start_loop(const LoopParts& loop, bool runs) {
    LoopState& state = loops_[loop.start.id()] = {};
    state.stacks.resize(loop.stacked.size());
    for (const Value operand : loop.start.operands()) {
      if (runs) state.values.push_back(value_of(operand));
    }
    turn(loop, runs && loop.head->limit.evaluate(sizes_) > 0, &LoopEnd::Size::first, runs);
  }

  void end_turn(const LoopParts& loop) {
    LoopState& state = loops_.at(loop.start.id());
    for (size_t i = 0; i < loop.next.size(); ++i) state.values[i] = value_of(loop.next[i]);
    for (size_t i = 0; i < loop.stacked.size(); ++i)
      state.stacks[i].push_back(value_of(loop.stacked[i]));
    turn(loop, loop.repeats().evaluate(sizes_) > 0, &LoopEnd::Size::next, true);
  }

  void turn(const LoopParts& loop, bool enters, Dim LoopEnd::Size::* value, bool runs) {
    std::vector<std::pair<Dim, int64_t>> changes;
    changes.reserve(loop.tail->sizes.size());
    for (const LoopEnd::Size& size : loop.tail->sizes)
      changes.emplace_back(enters ? size.inside : size.after,
                           runs ? (size.*value).evaluate(sizes_) : 0);
    define(changes);
    next_ = positions_.at((enters ? loop.start : loop.end).id()) + 1;
  }

  const Graph& graph_;
  const NodeEvaluator& evaluator_;
  const std::vector<Value> nodes_ = graph_.nodes();
  const Regions regions_{graph_};
  const std::unordered_set<int> rounded_ = before_edges(nodes_);
  std::unordered_map<int, size_t> positions_;
  std::map<std::string, std::vector<const ShapeCheck*>> checks_;  // By what they come after.

  size_t next_ = 0;
  Sizes sizes_;
  rt::Seeds seeds_;
  std::unordered_map<int, Tensor> values_;
  std::unordered_map<int, int> reads_left_;
  std::unordered_map<int, LoopState> loops_;
};

}  // namespace

void refuse_value_for(const std::string& constant_input) {
  fail(
      "input {} has an initializer, so it is a constant and takes no value; leave it out, or "
      "remove the initializer from the model and compile again",
      in_quotes(constant_input));
}

void refuse_values_for(const std::vector<std::string>& constant_inputs, const NamedTensors& given) {
  for (const std::string& name : constant_inputs) {
    if (given.contains(name)) refuse_value_for(name);
  }
}

void check_inputs(const Graph& graph, const NamedTensors& inputs) {
  const NodeEvaluator none;
  const Interpreter binds_them(graph, inputs, none);
}

NamedTensors evaluate_reference(const Graph& graph, const NamedTensors& inputs) {
  return evaluate_observed(graph, inputs, [](Value, const Tensor&) {});
}

NamedTensors evaluate_observed(const Graph& graph, const NamedTensors& inputs,
                               const NodeObserver& observe, const NodeEvaluator& evaluator) {
  const StandardFloatMode mode;
  refuse_values_for(graph.constant_inputs(), inputs);
  Interpreter interpreter(graph, inputs, evaluator);
  for (const PinnedInput& pinned : graph.pinned_inputs()) {
    if (inputs.at(pinned.name).to_vector<int64_t>() != pinned.elements)
      throw Error(pinned.message());
  }
  return interpreter.run(observe);
}

}  // namespace ingot
