// Sequences, as exporters make them of split, unbind and lists.
#include "frontends/onnx/operators.h"
#include "ops/flow.h"
#include "ops/ops.h"
#include "ops/positions.h"

namespace ingot {
namespace {

Sequence sequence_of(OnnxNode& node) {
  const OnnxValue given = node.any_input(0);
  if (const auto* sequence = std::get_if<Sequence>(&given)) return *sequence;
  fail("input 0 must be a sequence");
}

std::vector<Value> items_of(OnnxNode& node) { return sequence_of(node).known_items(); }

/// All items along a first axis, if a loop has stacked some.
std::optional<Value> stack_of(OnnxNode& node) {
  const Sequence sequence = sequence_of(node);
  if (!sequence.stacked || sequence.items.empty()) return sequence.stacked;
  return concat({*sequence.stacked, stack(sequence.items, 0)}, 0);
}

/// Up to `last`. A negative one counts from the end.
int64_t position_in(const std::vector<Value>& items, OnnxNode& node, size_t input, int64_t last) {
  const std::vector<int64_t> given = node.integers(input);
  if (given.size() != 1 || given[0] < -std::ssize(items) || given[0] > last)
    fail("{} is no position in a sequence of {}", given, items.size());
  return given[0] < 0 ? given[0] + std::ssize(items) : given[0];
}

Sequence import_split_to_sequence(OnnxNode& node) {
  constexpr int64_t most_items = 4096;
  const Value x = node.input(0);
  const int axis = normalize_axis(node.integer("axis", 0), x.rank());
  const std::optional<Value> split = node.optional_input(1);
  Shape sizes = split ? node.sizes(1) : Shape{1};
  if (!split || split->rank() == 0) {
    const Dim count = ceil_div(x.size(axis), max(sizes[0], 1));
    if (!count.is_static() || count.value() > most_items)
      fail("a sequence needs a constant length of at most {}, but this has {}", most_items, count);
    sizes.assign(count.value(), Dim(sizes[0]));
    if (!sizes.empty()) sizes.back() = x.size(axis) - sizes[0] * (count - 1);
  }
  const bool keeps_axis = node.flag("keepdims", true) || split;
  Sequence parts;
  Dim start;
  for (const Dim& size : sizes) {
    const Value part = node.graph().add(Slice{axis, start, size}, {x});
    parts.items.push_back(keeps_axis ? part : squeeze(part, axis));
    start += size;
  }
  node.graph().require(Validity().require_any({equals(start, x.size(axis))},
                                              "the sizes {} do not add up to axis {} of {}", sizes,
                                              axis, x.shape()));
  return parts;
}

Value import_sequence_at(OnnxNode& node) {
  if (const std::optional<Value> all = stack_of(node))
    return gather(*all, reshape(node.input(1), {}));
  const std::vector<Value> items = items_of(node);
  if (const std::optional<Shape> known = node.known_sizes(1); known && is_static(*known))
    return items[position_in(items, node, 1, std::ssize(items) - 1)];
  return gather(stack(items, 0), reshape(node.input(1), {}));
}

Sequence import_sequence_insert(OnnxNode& node) {
  Sequence longer = sequence_of(node);
  std::vector<Value>& items = longer.items;
  const int64_t position = node.optional_input(2)
                               ? position_in(longer.known_items(), node, 2, std::ssize(items))
                               : std::ssize(items);
  items.insert(items.begin() + position, node.input(1));
  return longer;
}

Sequence import_sequence_erase(OnnxNode& node) {
  std::vector<Value> items = items_of(node);
  if (items.empty()) fail("the sequence is empty");
  const int64_t last = std::ssize(items) - 1;
  items.erase(items.begin() + (node.optional_input(1) ? position_in(items, node, 1, last) : last));
  return {items};
}

Value import_concat_from_sequence(OnnxNode& node) {
  const auto axis = node.required<int64_t>("axis");
  const bool adds_axis = node.flag("new_axis");
  const std::optional<Value> all = stack_of(node);
  if (!all) return adds_axis ? stack(items_of(node), axis) : concat(items_of(node), axis);
  const int place = normalize_axis(axis, all->rank() - (adds_axis ? 0 : 1));
  Axes order = axis_range(1, all->rank());
  order.insert(order.begin() + place, 0);
  return adds_axis ? permute(*all, order) : flatten(permute(*all, order), place, place + 1);
}

Value import_sequence_length(OnnxNode& node) {
  const std::optional<Value> all = stack_of(node);
  return size_value(node.graph(), all ? all->size(0) : Dim(std::ssize(items_of(node))));
}

Sequence import_sequence_empty(OnnxNode& node) {
  node.ignore("dtype");
  return {};
}

}  // namespace

OnnxOperators sequence_operators() {
  using N = OnnxNode&;
  return {
      {"ConcatFromSequence", import_concat_from_sequence},
      {"Identity", [](N n) { return std::vector{n.any_input(0)}; }},
      {"SequenceAt", import_sequence_at},
      {"SequenceConstruct", [](N n) { return Sequence{n.inputs()}; }},
      {"SequenceEmpty", import_sequence_empty},
      {"SequenceErase", import_sequence_erase},
      {"SequenceInsert", import_sequence_insert},
      {"SequenceLength", import_sequence_length},
      {"SplitToSequence", import_split_to_sequence},
  };
}

}  // namespace ingot
