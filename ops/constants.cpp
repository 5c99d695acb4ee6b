#include "ops/constants.h"

#include "graph/leaves.h"
#include "ops/ops.h"
#include "ops/product.h"

namespace ingot {
namespace {

Recipe sliced(const Recipe& x, const Slice& op, const Extents& shape) {
  Extents strides = row_major_strides(x.shape());
  const int64_t offset = op.start.value() * strides[op.axis];
  strides[op.axis] *= op.step;
  return x.viewed(shape, strides, offset);
}

Recipe reduced(const Recipe& x, const Reduce& op) {
  Axes order = other_axes(op.over.axes, x.rank());
  order.insert(order.end(), op.over.axes.begin(), op.over.axes.end());
  const DimMap dims = op.extract_dims(std::vector{x.type()});
  const int64_t rows = dims["M"].size.value();
  return {Recipe::Fold{op.kind},
          is_float(x.dtype()) ? DType::f64 : x.dtype(),
          {rows},
          {x.transposed(order).reshaped({rows, dims["K"].size.value()})}};
}

/// A factor of a product as [batch, rows, columns].
Recipe matrices(Recipe x, Extents batch, bool is_column_major) {
  if (is_column_major) x = x.transposed(last_two_swapped(x.rank()));
  const Extents flat{element_count(batch), x.shape()[x.rank() - 2], x.shape().back()};
  batch.insert(batch.end(), flat.begin() + 1, flat.end());
  return x.broadcast_to(batch).reshaped(flat);
}

std::optional<Tensor> peek_within(Value value, int64_t most_elements, int& steps_left) {
  if (--steps_left < 0 || !is_static(value.shape()) ||
      element_count(value.shape()).value() > most_elements || value.op().reads_sizes())
    return std::nullopt;
  std::vector<Tensor> operands;
  for (const Value operand : value.operands()) {
    const std::optional<Tensor> known = peek_within(operand, most_elements, steps_left);
    if (!known) return std::nullopt;
    operands.push_back(*known);
  }
  return value.op().evaluate({operands, {}}).cast(value.dtype());
}

}  // namespace

Recipe recipe_of(Value constant) {
  if (const auto* derived = constant.as<Derived>()) return derived->recipe;
  const Constant& op = *constant.as<Constant>();
  return {op.value, constant.constant() ? "" : op.weight};
}

std::optional<Recipe> apply_to_recipes(Value node, const std::vector<Recipe>& operands) {
  const Extents shape = evaluate(node.shape(), {});
  if (const auto* op = node.as<Elementwise>()) return Recipe::map(op->program, operands, shape);
  if (const auto* op = node.as<Concat>()) return Recipe::join(operands, op->axis);
  if (const auto* op = node.as<Transpose>()) return operands[0].transposed(op->order);
  if (const auto* op = node.as<Gather>()) return operands[0].picked(op->axis, operands[1]);
  if (const auto* op = node.as<Slice>()) return sliced(operands[0], *op, shape);
  if (node.as<Reshape>()) return operands[0].reshaped(shape);
  if (node.as<Broadcast>()) return operands[0].broadcast_to(shape);
  const auto finished = [&](const Recipe& sums, const Epilogue& epilogue, size_t own_operands) {
    std::vector<Recipe> inputs{sums.reshaped(shape)};
    if (epilogue.empty() || epilogue.is_identity()) return inputs[0].cast(node.dtype());
    std::ranges::copy(std::span(operands).subspan(own_operands), std::back_inserter(inputs));
    return Recipe::map(epilogue, inputs, shape);
  };
  if (const auto* op = node.as<Reduce>())
    return finished(reduced(operands[0], *op), op->epilogue, 1);
  const std::optional<Product> product = as_product(node);
  if (!product) return std::nullopt;
  const Extents batch(shape.begin(), shape.end() - 2);
  return finished(Recipe::multiply(matrices(operands[0], batch, a_is_column_major(product->layout)),
                                   matrices(operands[1], batch, b_is_column_major(product->layout)),
                                   DType::f64),
                  product->epilogue, 2);
}

bool is_replaceable(const Recipe& recipe, const Graph& graph) {
  return std::ranges::any_of(
      recipe.names(), [&](const std::string& name) { return !graph.weights().at(name).is_fixed; });
}

Value add_constant(Graph& graph, const Recipe& recipe) {
  constexpr int64_t most_small_elements = 4096;
  const bool is_large =
      (is_float(recipe.dtype()) || is_byte(recipe.dtype())) && recipe.size() > most_small_elements;
  if (is_replaceable(recipe, graph) || (is_large && recipe.is_short()))
    return graph.add(Derived{recipe}, {});
  return graph.constant(recipe.evaluate());
}

std::optional<Tensor> peek(Value value, int64_t most_elements) {
  int steps_left = 64;
  return peek_within(value, most_elements, steps_left);
}

std::optional<double> peek_number(Value value) {
  const std::optional<Tensor> known = peek(value);
  if (!known || known->size() != 1) return std::nullopt;
  return known->to_vector<double>().front();
}

std::set<std::string> weights_behind(Value value) {
  std::set<std::string> names;
  std::set<int> seen;
  for (std::vector pending{value}; !pending.empty();) {
    const Value next = pending.back();
    pending.pop_back();
    if (!seen.insert(next.id()).second) continue;
    if (next.is_constant() && !next.constant()) names.merge(recipe_of(next).names());
    std::ranges::copy(next.operands(), std::back_inserter(pending));
  }
  return names;
}

void fix_weights_behind(Value value) {
  for (const std::string& name : weights_behind(value)) value.graph().fix_weight(name);
}

}  // namespace ingot
