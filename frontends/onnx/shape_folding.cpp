#include "frontends/onnx/shape_folding.h"

#include <numeric>

#include "graph/control.h"
#include "graph/leaves.h"
#include "ops/constants.h"
#include "ops/dequantize.h"
#include "ops/ops.h"

namespace ingot {
namespace {

/// Larger constants are left to the constant-folding pass.
constexpr int64_t max_folded_elements = 1024;
constexpr int64_t max_constant_cost = 1 << 22;

/// The element count, if it is static and at most `limit`.
std::optional<int64_t> count_up_to(Value value, int64_t limit) {
  if (!is_static(value.shape())) return std::nullopt;
  const int64_t count = element_count(value.shape()).value();
  return count <= limit ? std::optional(count) : std::nullopt;
}

Shape numerators(const Fractions& integers) {
  Shape result;
  for (const Fraction& integer : integers) result.push_back(integer.numerator);
  return result;
}

std::optional<Fractions> fractions_in(const Tensor& constant) {
  Fractions result;
  if (!is_float(constant.dtype())) {
    for (const int64_t x : constant.to_vector<int64_t>()) result.push_back({x});
    return result;
  }
  for (const double x : constant.to_vector<double>()) {
    const std::optional<Fraction> fraction = Fraction::of(x);
    if (!fraction) return std::nullopt;
    result.push_back(*fraction);
  }
  return result;
}

/// The operands' elements in one list. An op that only moves elements is run on their positions.
class ElementPool {
 public:
  Tensor add(const Fractions& elements, const Shape& shape) {
    Tensor positions(DType::i64, evaluate(shape, {}));
    std::iota(positions.values<int64_t>().begin(), positions.values<int64_t>().end(),
              std::ssize(elements_));
    elements_.insert(elements_.end(), elements.begin(), elements.end());
    return positions;
  }

  Fractions at(const Tensor& positions) const {
    Fractions picked;
    for (const int64_t position : positions.values<int64_t>())
      picked.push_back(elements_[position]);
    return picked;
  }

 private:
  Fractions elements_;
};

std::optional<Fractions> map_elements(const ScalarProgram& program, const Extents& shape,
                                      const std::vector<Tensor>& operands,
                                      const ElementPool& pool) {
  std::vector<Fractions> expanded;
  expanded.reserve(operands.size());
  for (const Tensor& operand : operands) expanded.push_back(pool.at(operand.broadcast_to(shape)));
  Fractions result(element_count(shape));
  for (size_t i = 0; i < result.size(); ++i) {
    Fractions inputs;
    for (const Fractions& operand : expanded) inputs.push_back(operand[i]);
    const std::optional<Fraction> element = evaluate_on_sizes(program, inputs);
    if (!element) return std::nullopt;
    result[i] = *element;
  }
  return result;
}

std::optional<Fractions> reduce_elements(const Reduce& reduce, const Tensor& operand,
                                         const ElementPool& pool) {
  const Tensor rows = reduce.over.as_rows(operand);
  const int64_t length = rows.shape()[1];
  Fractions result;
  for (int64_t row = 0; row < rows.shape()[0]; ++row) {
    const std::optional<Dim> element = reduce_sizes(
        reduce.kind, numerators(pool.at(rows.strided_copy({length}, {1}, row * length))));
    if (!element) return std::nullopt;
    result.push_back({*element});
  }
  return result;
}

}  // namespace

Value ShapeFolding::fold(Value value) {
  if (value.is_constant() || value.as<Input>() || value.as<Dequantize>() ||
      !count_up_to(value, max_folded_elements))
    return value;
  Graph& graph = value.graph();
  if (constant_cost(value)) {
    const Tensor known = evaluate_constant(value).cast(value.dtype());
    if (weights_behind(value).empty()) return graph.constant(known);
    // Unless a shape needs it, it waits for the pass, which keeps the weights replaceable.
    evaluated_.emplace(value.id(), known);
    costs_[value.id()] = 0;
    return value;
  }
  const std::optional<Fractions> elements = fractions(value);
  if (!elements || is_float(value.dtype())) return value;
  fix_weights_behind(value);
  const Shape known = numerators(*elements);
  if (is_static(known)) {
    const Tensor numbers = Tensor::of(evaluate(value.shape(), {}), evaluate(known, {}));
    return graph.constant(numbers.cast(value.dtype()));
  }
  // The arithmetic is dropped. These few nodes are erased too, unless they are read as data.
  const DType dtype = value.dtype() == DType::boolean ? DType::i64 : value.dtype();
  const Value list = value.rank() == 0 ? size_value(graph, known.front(), dtype)
                                       : reshape(sizes_value(graph, known, dtype), value.shape());
  const Value folded = cast(list, value.dtype());
  fractions_[folded.id()] = elements;
  return folded;
}

std::optional<Shape> ShapeFolding::sizes(Value value) {
  const std::optional<Fractions> known = is_float(value.dtype()) ? std::nullopt : fractions(value);
  if (!known) return std::nullopt;
  fix_weights_behind(value);
  return numerators(*known);
}

std::optional<Fractions> ShapeFolding::fractions(Value value) {
  if (!count_up_to(value, max_folded_elements) || value.as<Input>()) return std::nullopt;
  if (const auto found = fractions_.find(value.id()); found != fractions_.end())
    return found->second;
  return fractions_[value.id()] = derive_fractions(value);
}

std::optional<int64_t> ShapeFolding::constant_cost(Value value) {
  if (value.is_constant()) return 0;
  if (const auto found = costs_.find(value.id()); found != costs_.end()) return found->second;
  std::optional<int64_t> cost =
      value.op().reads_sizes() ? std::nullopt : count_up_to(value, max_constant_cost);
  for (const Value operand : value.operands()) {
    const std::optional<int64_t> part = cost ? constant_cost(operand) : std::nullopt;
    // Each read costs something, so that the cost also bounds the depth of the evaluation.
    cost = cost && part ? std::optional(*cost + *part + max_folded_elements) : std::nullopt;
  }
  return costs_[value.id()] = cost <= max_constant_cost ? cost : std::nullopt;
}

Tensor ShapeFolding::evaluate_constant(Value value) const {
  if (const auto found = evaluated_.find(value.id()); found != evaluated_.end())
    return found->second;
  std::vector<Tensor> operands;
  for (const Value operand : value.operands()) operands.push_back(evaluate_constant(operand));
  return value.op().evaluate({operands, {}});
}

std::optional<Fractions> ShapeFolding::derive_fractions(Value value) {
  if (constant_cost(value)) return fractions_in(evaluate_constant(value).cast(value.dtype()));
  if (const auto* choose = value.as<Choose>()) {
    std::optional<Fractions> chosen = fractions(value.operand(0));
    const std::optional<Fractions> other = fractions(value.operand(1));
    if (!chosen || !other || chosen->size() != other->size() || is_float(value.dtype()))
      return std::nullopt;
    for (size_t i = 0; Fraction & element : *chosen) {
      const Dim& otherwise = (*other)[i++].numerator;
      element.numerator = otherwise + choose->condition * (element.numerator - otherwise);
    }
    return chosen;
  }
  if (value.as<LoopValue>()) return std::nullopt;
  ElementPool pool;
  std::vector<Tensor> operands;
  for (const Value operand : value.operands()) {
    const std::optional<Fractions> known = fractions(operand);
    if (!known) return std::nullopt;
    operands.push_back(pool.add(*known, operand.shape()));
  }
  if (const auto* elementwise = value.as<Elementwise>())
    return map_elements(elementwise->program, evaluate(value.shape(), {}), operands, pool);
  if (const auto* reduce = value.as<Reduce>(); reduce && !is_float(value.dtype()))
    return reduce_elements(*reduce, operands[0], pool);
  if (value.as<Gather>() || value.as<GatherElements>()) {
    const Shape indices = numerators(pool.at(operands[1]));
    if (!is_static(indices)) return std::nullopt;
    operands[1] = Tensor::of(operands[1].shape(), evaluate(indices, {}));
  } else if (value.op().reads_sizes() || !(is_view(value) || value.as<Concat>())) {
    return std::nullopt;
  }
  return pool.at(value.op().evaluate({operands, {}}));
}

std::vector<Value> inputs_behind(Value value) {
  std::vector<Value> inputs;
  std::set<int> seen;
  for (std::vector pending{value}; !pending.empty();) {
    const Value next = pending.back();
    pending.pop_back();
    if (!seen.insert(next.id()).second) continue;
    if (next.as<Input>()) inputs.push_back(next);
    std::ranges::copy(next.operands(), std::back_inserter(pending));
  }
  return inputs;
}

Value sizes_value(Graph& graph, const Shape& sizes, DType dtype) {
  if (is_static(sizes))
    return graph.constant(Tensor::of({std::ssize(sizes)}, evaluate(sizes, {})).cast(dtype));
  std::vector<Value> parts;
  for (const Dim& size : sizes) {
    parts.push_back(size.is_static() ? sizes_value(graph, {size}, dtype)
                                     : reshape(size_value(graph, size, dtype), {1}));
  }
  return concat(parts, 0);
}

}  // namespace ingot
