#include "ops/flow.h"

#include "ops/constants.h"
#include "ops/views.h"

namespace ingot {

Dim read_size(Value number, Range range) {
  Graph& graph = number.graph();
  if (is_float(number.dtype())) fail("a size must be an integer, not {}", number.type());
  number = reshape(is_narrow_integer(number.dtype()) ? cast(number, DType::i32) : number, {});
  constexpr int64_t most_peeked = 1 << 22;
  if (const std::optional<Tensor> known = peek(number, most_peeked)) {
    fix_weights_behind(number);
    const int64_t size = known->to_vector<int64_t>().front();
    if (size < range.min || size > range.max)
      fail("the size {} is not from {} to {}", size, range.min, range.max);
    return size;
  }
  const Dim symbol =
      graph.late_dim(number.dtype() == DType::boolean ? "condition" : "count", range);
  graph.add_definition(graph.add(ReadSize{{{}, graph.conditions()}, symbol}, {number}));
  return symbol;
}

Dim draw_seed(Graph& graph) {
  const Dim symbol = graph.late_dim("seed");
  graph.add_definition(graph.add(DrawSeed{{{}, graph.conditions()}, symbol}, {}));
  return symbol;
}

Value choose(const Dim& condition, Value if_true, Value if_false) {
  if (if_true.dtype() != if_false.dtype() || if_true.rank() != if_false.rank())
    fail("the branches give {} and {}, which differ in type or rank", if_true.type(),
         if_false.type());
  if (if_true == if_false) return if_true;
  return if_true.graph().add(Choose{{}, condition}, {if_true, if_false});
}

Value with_shape(Value x, const Shape& shape, std::string_view what) {
  constexpr std::string_view why_not = "{} is {}, but must be {}";
  Validity validity;
  validity.require(x.shape().size() == shape.size(), why_not, what, x.shape(), shape);
  for (int axis = 0; validity && axis < x.rank(); ++axis)
    validity.require_any({equals(x.size(axis), shape[axis])}, why_not, what, x.shape(), shape);
  x.graph().require(validity);
  return reshape(x, shape);
}

LoopBuilder::LoopBuilder(Graph& graph, const Dim& limit, const std::vector<Value>& carried,
                         const std::vector<Value>& read, const ChangingAxes& changing)
    : graph_(graph),
      outer_definitions_(graph.definition_count()),
      outer_dims_(graph.late_dims().size()),
      outer_checks_(graph.checks().size()) {
  const Dim turn =
      graph.late_dim("turn", {0, std::clamp<int64_t>(limit.range().max, 1, max_size) - 1});
  sizes_.push_back({turn, 0, turn + 1, {}});
  std::vector<Value> operands = carried;
  operands.insert(operands.end(), read.begin(), read.end());
  start_ = graph.add(LoopStart{{}, turn, limit, carried.size()}, operands);
  for (const Value operand : operands) {
    const size_t i = values_.size();
    Type type = operand.type();
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (!changing.contains({i, axis})) continue;
      sizes_.push_back({graph.late_dim("length"), type.shape[axis], {}, {}});
      type.shape[axis] = sizes_.back().inside;
    }
    values_.push_back(i >= carried.size() && operand.is_constant()
                          ? operand
                          : graph.add(LoopValue{{}, i, type}, {start_}));
  }
}

Value LoopBuilder::step_of(size_t read, int axis, bool backward) const {
  const Value x = this->read(read);
  return squeeze(graph_.add(Slice{axis, backward ? x.size(axis) - 1 - turn() : turn(), 1}, {x}),
                 axis);
}

Dim LoopBuilder::size_after(const Dim& inside) {
  const auto found = std::ranges::find(sizes_, inside, &LoopEnd::Size::inside);
  return found == sizes_.end() ? inside : found->after;
}

/// A stack needs one size in all turns. Where the formula does not show that, the largest is
/// carried out of the loop, and compared with the smallest.
Dim LoopBuilder::steady_size(const Dim& size) {
  const std::set<std::string> names = size.symbols();
  const auto is_named = [&](const Dim& late) { return names.contains(late.symbol_name().value()); };
  if (std::ranges::none_of(std::span(graph_.late_dims()).subspan(outer_dims_), is_named))
    return size;
  const Dim most = graph_.late_dim("most"), least = graph_.late_dim("least");
  sizes_.push_back({most, 0, max(most, size), graph_.late_dim("length")});
  sizes_.push_back({least, max_size, min(least, size), graph_.late_dim("least")});
  graph_.require(
      Validity().require_any({at_most(size_after(most), size_after(least))},
                             "a value that the loop stacks changes its shape from turn to turn"));
  return size_after(most);
}

std::vector<Value> LoopBuilder::finish(std::vector<Value> next, const std::vector<Value>& stacked,
                                       const Dim& goes_on) {
  const LoopStart& head = *start_.as<LoopStart>();
  for (size_t i = 0; i < head.carried; ++i) {
    const std::string what = fmt::format("the next of the carried value {}", i);
    if (next[i].dtype() != values_[i].dtype() || next[i].rank() != values_[i].rank())
      fail("{} is {}, but the first is {}", what, next[i].type(), start_.operand(i).type());
    Shape shape = values_[i].shape();
    for (int axis = 0; axis < next[i].rank(); ++axis) {
      const auto changing = std::ranges::find(sizes_, shape[axis], &LoopEnd::Size::inside);
      if (changing != sizes_.end()) shape[axis] = changing->next = next[i].size(axis);
    }
    next[i] = with_shape(next[i], shape, what);
  }
  if (!provably_le(1, head.limit)) graph_.excuse_checks(outer_checks_, at_most(head.limit, 0));
  sizes_.front().after =
      graph_.late_dim("turns", {0, std::clamp<int64_t>(head.limit.range().max, 0, max_size)});
  for (LoopEnd::Size& size : std::span(sizes_).subspan(1)) size.after = graph_.late_dim("length");

  std::vector<Type> types;
  for (size_t i = 0; i < head.carried; ++i) {
    for (Dim& size : types.emplace_back(values_[i].type()).shape) size = size_after(size);
  }
  for (const Value part : stacked) {
    types.push_back({part.dtype(), {goes_on == 1 ? max(head.limit, 0) : sizes_.front().after}});
    for (const Dim& size : part.shape()) types.back().shape.push_back(steady_size(size));
  }

  std::vector<Value> operands = graph_.take_definitions(outer_definitions_);
  const LoopEnd tail{{{}, graph_.conditions()}, operands.size(), goes_on, sizes_};
  operands.insert(operands.begin(), start_);
  operands.insert(operands.end(), next.begin(), next.end());
  operands.insert(operands.end(), stacked.begin(), stacked.end());
  const Value end = graph_.add(tail, operands);
  graph_.add_definition(end);
  std::vector<Value> results;
  results.reserve(types.size());
  for (const Type& type : types)
    results.push_back(graph_.add(LoopValue{{}, results.size(), type}, {end}));
  return results;
}

}  // namespace ingot
