// Branches and loops.
#include <onnx/onnx_pb.h>

#include "frontends/onnx/operators.h"
#include "frontends/onnx/subgraphs.h"
#include "ops/flow.h"
#include "ops/ops.h"
#include "ops/positions.h"

namespace ingot {
namespace {

using Body = const onnx::GraphProto*;
using Values = std::vector<OnnxValue>;

Value flag_of(Value x) {
  if (x.dtype() != DType::boolean || element_count(x.shape()) != 1)
    fail("a condition must be one boolean, not {}", x.type());
  return x;
}

Dim condition_of(OnnxNode& node, Value flag) {
  if (flag.dtype() == DType::boolean && !is_static(flag.shape())) flag = reshape(flag, {});
  return node.size_of(flag_of(flag), {0, 1});
}

[[noreturn]] void assume(OnnxNode& node, FlowFindings::Assumption assumption) {
  node.scopes().findings().assumed[&node.proto()] = std::move(assumption);
  throw StartOver();
}

OnnxValue joined_branches(const Dim& condition, const OnnxValue& if_true,
                          const OnnxValue& if_false) {
  const auto *first = std::get_if<Sequence>(&if_true), *second = std::get_if<Sequence>(&if_false);
  if (!first || !second) return choose(condition, as_tensor(if_true), as_tensor(if_false));
  if (first->known_items().size() != second->known_items().size())
    fail("the branches give sequences of different lengths");
  Sequence chosen;
  std::ranges::transform(first->items, second->items, std::back_inserter(chosen.items),
                         std::bind_front(choose, condition));
  return chosen;
}

Values import_if(OnnxNode& node) {
  Graph& graph = node.graph();
  const std::array bodies{node.required<Body>("else_branch"), node.required<Body>("then_branch")};
  const bool follows_from_shapes = node.known_sizes(0).has_value();
  Dim condition = condition_of(node, node.input(0));
  const auto& assumed = node.scopes().findings().assumed;
  if (const auto found = assumed.find(&node.proto()); found != assumed.end()) {
    const int wanted = found->second.condition ? 1 : 0;
    graph.require(Validity().require_any({equals(condition, wanted)},
                                         "these sizes take a branch that was not compiled: {}",
                                         found->second.why));
    condition = wanted;
  }
  if (condition.is_static()) return node.scopes().import(*bodies.at(condition.value()), {});

  // Exporters test sizes that the rest of the model leaves no choice about.
  const auto import_branch = [&](bool taken) {
    try {
      const Branch branch(graph, taken ? condition : 1 - condition);
      return node.scopes().import(*bodies.at(taken ? 1 : 0), {});
    } catch (const Error& error) {
      if (!follows_from_shapes) throw;
      assume(node, {!taken, error.what(), false});
    }
  };
  Values results = import_branch(true);
  const Values others = import_branch(false);
  if (results.size() != others.size())
    fail("the branches have {} and {} outputs", results.size(), others.size());
  try {
    std::ranges::transform(results, others, results.begin(),
                           std::bind_front(joined_branches, condition));
  } catch (const Error& error) {
    if (!follows_from_shapes) throw;
    assume(node, {true, error.what(), true});
  }
  return results;
}

/// The values that a body reads from around it.
class Captures {
 public:
  Captures(OnnxNode& node, Body body, std::vector<Value> first = {})
      : node_(node), handed_(std::move(first)), own_(handed_.size()) {
    for (const std::string& name : captured_names(*body)) outer_[name] = node.scopes().find(name);
    for_each(outer_, [&](Value x) { handed_.push_back(x); });
  }

  const std::vector<Value>& handed() const { return handed_; }

  /// What follows from shapes is spelt anew, so that the body knows it too.
  Scopes::Bindings inside(const LoopBuilder& loop) const {
    Scopes::Bindings inner = outer_;
    size_t next = own_;
    for_each(inner, [&](Value& x) {
      const std::optional<Shape> known =
          x.is_constant() ? std::nullopt : node_.folding().shapes.sizes(x);
      x = known && !known->empty()
              ? node_.folded(cast(reshape(sizes_value(x.graph(), *known), x.shape()), x.dtype()))
              : loop.read(next);
      ++next;
    });
    return inner;
  }

 private:
  static void for_each(Scopes::Bindings& bindings, const std::function<void(Value&)>& visit) {
    for (auto& [name, value] : bindings) {
      if (auto* sequence = std::get_if<Sequence>(&value)) {
        std::ranges::for_each(sequence->items, visit);
        if (sequence->stacked) visit(*sequence->stacked);
      } else {
        visit(std::get<Value>(value));
      }
    }
  }

  OnnxNode& node_;
  std::vector<Value> handed_;
  size_t own_;
  Scopes::Bindings outer_;
};

std::vector<Value> tensors_of(std::span<const OnnxValue> values) {
  std::vector<Value> tensors;
  std::ranges::transform(values, std::back_inserter(tensors), as_tensor);
  return tensors;
}

void check_output_count(Body body, size_t least) {
  if (std::cmp_less(body->output_size(), least))
    fail("its body has {} outputs, but needs {}", body->output_size(), least);
}

bool is_sequence(const OnnxValue& value) { return std::holds_alternative<Sequence>(value); }

/// Written out, a loop can do anything to a sequence.
Values unrolled_loop(OnnxNode& node, Body body, int64_t limit, Values carried) {
  std::vector<std::vector<Value>> stacks(body->output_size() - 1 - carried.size());
  for (int64_t turn = 0; turn < limit; ++turn) {
    Values inputs{filled(node.graph(), {}, DType::i64, static_cast<double>(turn)),
                  filled(node.graph(), {}, DType::boolean, 1)};
    inputs.insert(inputs.end(), carried.begin(), carried.end());
    const Values outputs = node.scopes().import(*body, inputs);
    std::copy_n(outputs.begin() + 1, carried.size(), carried.begin());
    for (size_t i = 0; i < stacks.size(); ++i)
      stacks[i].push_back(as_tensor(outputs[1 + carried.size() + i]));
    const Dim goes_on = condition_of(node, as_tensor(outputs[0]));
    if (!goes_on.is_static()) {
      node.scopes().findings().ends_early.insert(&node.proto());
      throw StartOver();
    }
    if (goes_on == 0) break;
  }
  for (const std::vector<Value>& parts : stacks) carried.emplace_back(stack(parts, 0));
  return carried;
}

/// What a turn has appended to the carried sequence of that number, along a first axis.
Value appended_to(const OnnxValue& next, size_t number) {
  const auto* sequence = std::get_if<Sequence>(&next);
  if (!sequence || sequence->carried != number || sequence->items.empty())
    fail("without a constant number of turns, each must append to the sequences that it carries");
  return stack(sequence->items, 0);
}

/// `turns` has what each of them has appended.
Sequence after_loop(const Sequence& first, Value turns) {
  std::vector<Value> parts;
  if (first.carried) fail("a loop in a loop cannot append to the outer one's sequence");
  if (first.stacked) parts.push_back(*first.stacked);
  if (!first.items.empty()) parts.push_back(stack(first.items, 0));
  parts.push_back(flatten(turns, 0, 1));
  return {.items = {}, .stacked = concat(parts, 0)};
}

/// The import starts over if this finds more axes whose sizes change from turn to turn.
void note_changes(const LoopBuilder& loop, const std::vector<Value>& next,
                  LoopBuilder::ChangingAxes& changing) {
  const size_t known = changing.size();
  for (size_t i = 0; i < next.size(); ++i) {
    for (int axis = 0; next[i].rank() == loop.carried(i).rank() && axis < next[i].rank(); ++axis) {
      if (next[i].size(axis) != loop.carried(i).size(axis)) changing.emplace(i, axis);
    }
  }
  if (changing.size() > known) throw StartOver();
}

/// Tensors are carried, and what is appended to sequences is stacked.
Values rolled_loop(OnnxNode& node, Body body, const Dim& limit, const Values& first) {
  Graph& graph = node.graph();
  std::vector<Value> tensors;
  for (const OnnxValue& x : first) {
    if (!is_sequence(x)) tensors.push_back(as_tensor(x));
  }
  LoopBuilder::ChangingAxes& changing = node.scopes().findings().changing[&node.proto()];
  const Captures captures(node, body);
  LoopBuilder loop(graph, limit, tensors, captures.handed(), changing);
  Values inputs{size_value(graph, loop.turn()), filled(graph, {}, DType::boolean, 1)};
  for (size_t i = 0, tensor = 0; i < first.size(); ++i) {
    inputs.push_back(is_sequence(first[i]) ? OnnxValue(Sequence{.items = {}, .carried = i})
                                           : loop.carried(tensor++));
  }
  const Values outputs = node.scopes().import(*body, inputs, captures.inside(loop));

  std::vector<Value> next, stacked;
  for (size_t i = 0; i + 1 < outputs.size(); ++i) {
    if (i < first.size() && is_sequence(first[i]))
      stacked.push_back(appended_to(outputs[i + 1], i));
    else
      (i < first.size() ? next : stacked).push_back(as_tensor(outputs[i + 1]));
  }
  note_changes(loop, next, changing);
  const size_t sizes_read = node.folding().data.read_count();
  const Dim goes_on = condition_of(node, as_tensor(outputs[0]));
  node.folding().data.forget_since(sizes_read);

  const std::vector<Value> made = loop.finish(next, stacked, goes_on);
  Values results;
  for (size_t i = 0, last = 0, stack = next.size(); i < made.size(); ++i) {
    if (i < first.size() && is_sequence(first[i]))
      results.emplace_back(after_loop(std::get<Sequence>(first[i]), made[stack++]));
    else
      results.emplace_back(made[i < first.size() ? last++ : stack++]);
  }
  return results;
}

Values import_loop(OnnxNode& node) {
  constexpr int64_t most_unrolled = 4096;
  const auto body = node.required<Body>("body");
  Dim limit = max_size;
  if (const std::optional<Value> count = node.optional_input(0))
    limit = node.size_of(clamp(cast(*count, DType::i64), 0, max_size));
  if (const std::optional<Value> starts = node.optional_input(1))
    limit *= condition_of(node, *starts);
  Values first;
  for (size_t i = 2; i < node.input_count(); ++i) first.push_back(node.any_input(i));
  check_output_count(body, 1 + first.size());
  const bool is_unrolled = std::ranges::any_of(first, is_sequence) && limit.is_static() &&
                           limit.value() <= most_unrolled &&
                           !node.scopes().findings().ends_early.contains(&node.proto());
  return is_unrolled ? unrolled_loop(node, body, limit.value(), first)
                     : rolled_loop(node, body, limit, first);
}

std::vector<Value> import_scan(OnnxNode& node) {
  if (node.opset() < 9) fail("the Scan of opset 8 is not supported");
  const auto body = node.required<Body>("body");
  const std::vector<Value> all = node.inputs();
  const auto scanned = node.required<int64_t>("num_scan_inputs");
  if (scanned < 1 || scanned > std::ssize(all))
    fail("num_scan_inputs is {}, but there are {} inputs", scanned, all.size());
  const size_t carried = all.size() - scanned;
  check_output_count(body, carried);
  const auto option = [&](std::string_view name, size_t i) -> int64_t {
    const Extents list = node.attribute<Extents>(name).value_or(Extents(i + 1, 0));
    if (i >= list.size()) fail("attribute '{}' is too short", name);
    return list[i];
  };
  node.ignore("scan_output_axes");
  node.ignore("scan_output_directions");

  std::vector<Value> sequences(all.end() - scanned, all.end());
  const Dim length = sequences[0].size(option("scan_input_axes", 0));
  const Captures captures(node, body, sequences);
  LoopBuilder loop(node.graph(), length, {all.begin(), all.end() - scanned}, captures.handed());
  Values inputs;
  for (size_t i = 0; i < carried; ++i) inputs.emplace_back(loop.carried(i));
  for (size_t i = 0; i < sequences.size(); ++i) {
    const int axis = normalize_axis(option("scan_input_axes", i), sequences[i].rank());
    node.graph().require(Validity().require_any({equals(sequences[i].size(axis), length)},
                                                "the scanned inputs differ in length: {} and {}",
                                                length, sequences[i].size(axis)));
    inputs.emplace_back(loop.step_of(i, axis, option("scan_input_directions", i) != 0));
  }
  const std::vector<Value> outputs =
      tensors_of(node.scopes().import(*body, inputs, captures.inside(loop)));
  const auto stacked = outputs.begin() + static_cast<ptrdiff_t>(carried);
  std::vector<Value> results = loop.finish({outputs.begin(), stacked}, {stacked, outputs.end()});
  for (size_t i = 0; carried + i < results.size(); ++i) {
    Value& stack = results[carried + i];
    if (option("scan_output_directions", i) != 0)
      stack = node.graph().add(Slice{0, length - 1, length, -1}, {stack});
    Axes order = axis_range(1, stack.rank());
    order.insert(order.begin() + normalize_axis(option("scan_output_axes", i), stack.rank()), 0);
    stack = permute(stack, order);
  }
  return results;
}

}  // namespace

OnnxOperators control_operators() {
  return {
      {"If", import_if},
      {"Loop", import_loop},
      {"Scan", import_scan},
  };
}

}  // namespace ingot
