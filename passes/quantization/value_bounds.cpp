#include "passes/quantization/value_bounds.h"

#include <algorithm>

#include "ops/constants.h"
#include "ops/dequantize.h"
#include "ops/ops.h"
#include "ops/product.h"

namespace ingot {
namespace {

struct Term : ValueBound {
  bool is_constant = false;
};

/// Of weights whose rows run along the last axis.
ValueBound bound_of(const Recipe& weights) {
  const int64_t width = weights.rank() == 0 ? 1 : weights.shape().back();
  ValueBound bound{0, 0};
  double squares = 0;
  int64_t column = 0;
  weights.cast(DType::f32).for_each_block([&](const Tensor& block) {
    for (const double x : block.values<float>()) {
      bound.element = std::max(bound.element, std::abs(x));
      squares += x * x;
      if (++column < width) continue;
      bound.row = std::max(bound.row, std::sqrt(std::exchange(squares, 0)));
      column = 0;
    }
  });
  return bound;
}

Term after_call(Fn fn, const Term& a, const Term& b) {
  constexpr double widest_gate = 2;
  switch (fn) {
    case Fn::neg:
    case Fn::abs:
    case Fn::relu:
    case Fn::gelu: return a;
    case Fn::tanh:
    case Fn::erf:
    case Fn::sigmoid: return {{1}};
    case Fn::add:
    case Fn::sub: return {{a.element + b.element, a.row + b.row}};
    case Fn::mul:
      if (!a.is_constant && !b.is_constant && std::min(a.element, b.element) > widest_gate)
        return {};
      return {{a.element * b.element, std::min(a.row * b.element, a.element * b.row)}};
    default: return {};
  }
}

Term after_program(const ScalarProgram& program, const std::vector<Term>& inputs) {
  std::vector<Term> terms;
  for (const Instruction& instruction : program.instructions()) {
    using enum Instruction::Kind;
    const std::vector<Register>& from = instruction.arguments;
    Term term;
    if (instruction.kind == input) term = inputs[instruction.input];
    if (instruction.kind == cast) term = terms[from[0]];
    if (instruction.kind == call)
      term = after_call(instruction.fn, terms[from[0]], terms[from.back()]);
    if (const auto* number = std::get_if<double>(&instruction.number);
        number && instruction.kind == constant)
      term = {{std::abs(*number)}, true};
    terms.push_back(term);
  }
  return terms.back();
}

class Bounder {
 public:
  std::unordered_map<int, ValueBound> bounds;

  ValueBound visit(Value node) const {
    const std::vector<Value> operands = node.operands();
    if (const auto* op = node.as<Elementwise>())
      return after_program(op->program, terms_of(node, operands));
    if (is_view(node)) {
      const ValueBound before = bounds.at(operands[0].id());
      const bool keeps_rows = node.as<Reshape>() && node.rank() > 0 && operands[0].rank() > 0 &&
                              node.size(-1) == operands[0].size(-1);
      return {before.element, keeps_rows ? before.row : INFINITY};
    }
    if (const std::optional<Product> product = as_product(node))
      return finished(node, of_product(*product), product->epilogue, product->epilogue_operands);
    ValueBound own;
    if (node.as<Attention>()) own.element = bounds.at(operands[2].id()).element;
    if (node.as<Norm>() && node.size(-1).is_static())
      own.element = own.row = std::sqrt(static_cast<double>(node.size(-1).value()));
    const Epilogue* epilogue = node.op().epilogue();
    if (!epilogue || epilogue->empty()) return own;
    return finished(node, own, *epilogue,
                    std::span(operands).last(node.op().epilogue_operand_count()));
  }

 private:
  ValueBound of_product(const Product& product) const {
    const double row = bounds.at(product.a.id()).row;
    const std::optional<CodedWeight> weights = as_coded_weight(product.b);
    if (std::isinf(row) || !weights || product.b.rank() != 2 || a_is_column_major(product.layout) ||
        is_replaceable(weights->codes, product.b.graph()))
      return {};
    const CodedWeight rows =
        b_is_column_major(product.layout) ? *weights : weights->transposed({1, 0});
    return {row * bound_of(rows.decoded()).row};
  }

  ValueBound finished(Value node, ValueBound own, const Epilogue& epilogue,
                      std::span<const Value> operands) const {
    std::vector<Term> terms = terms_of(node, operands);
    terms.insert(terms.begin(), Term{own});
    return after_program(epilogue, terms);
  }

  std::vector<Term> terms_of(Value user, std::span<const Value> operands) const {
    std::vector<Term> terms;
    for (const Value x : operands) {
      const bool is_known = x.is_constant() && !is_replaceable(recipe_of(x), x.graph());
      Term& term =
          terms.emplace_back(Term{is_known ? bound_of(recipe_of(x)) : bounds.at(x.id()), is_known});
      if (x.rank() == 0 || x.size(-1) != user.size(-1)) term.row = INFINITY;
    }
    return terms;
  }
};

}  // namespace

std::unordered_map<int, ValueBound> value_bounds(const Graph& graph) {
  Bounder bounder;
  for (const Value node : graph.nodes()) bounder.bounds[node.id()] = bounder.visit(node);
  return std::move(bounder.bounds);
}

}  // namespace ingot
