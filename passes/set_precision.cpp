#include <spdlog/spdlog.h>

#include <cmath>

#include "graph/leaves.h"
#include "ops/constants.h"
#include "ops/ops.h"
#include "passes/fusion.h"
#include "passes/passes.h"
#include "passes/rewrite.h"
#include "passes/roundable_products.h"

namespace ingot {
namespace {

/// Warns of a finite element that becomes infinite. If there is none, no replacement may have one.
Recipe checked_for_f16(const Recipe& weight) {
  constexpr float least_that_overflows = 65520;
  if (weight.dtype() != DType::f32) return weight;
  if (const auto within = weight.bounded({0, least_that_overflows})) return *within;
  std::optional<float> beyond;
  weight.for_each_block([&](const Tensor& block) {
    for (const float x : block.values<float>()) {
      if (!beyond && std::abs(x) >= least_that_overflows && std::isfinite(x)) beyond = x;
    }
  });
  if (beyond) {
    spdlog::warn("a weight {} holds {}, which f16 makes infinite; bf16 and f32 have the range",
                 weight.type(), *beyond);
  }
  return weight;
}

/// Converts values as close to where they are made as it can, so that the cast fuses into a
/// producer or folds into a weight, and the data moves in its new type.
class Converter {
 public:
  Value convert(Value x, DType dtype) {
    if (x.dtype() == dtype) return x;
    const auto known = converted_.find({x.id(), dtype});
    if (known != converted_.end() && !x.graph().is_erased(known->second)) return known->second;
    return converted_[{x.id(), dtype}] = build(x, dtype);
  }

  /// Casts, and remembers that `x` is the better source of its own type.
  Value cast_back(Value x, DType dtype) {
    const Value result = cast(x, dtype);
    converted_[{result.id(), x.dtype()}] = x;
    return result;
  }

 private:
  Value build(Value x, DType dtype) {
    if (x.is_constant()) {
      const Recipe weight = dtype == DType::f16 ? checked_for_f16(recipe_of(x)) : recipe_of(x);
      return add_constant(x.graph(), weight.cast(dtype));
    }
    // Converting all of an input to read a part of it would be more work.
    const bool reads_a_part = x.as<Slice>() || x.as<Gather>();
    if ((!is_view(x) && !reads_a_part && !x.as<Concat>()) ||
        (reads_a_part && x.operand(0).as<Input>()))
      return cast(x, dtype);
    std::vector<Value> operands = x.operands();
    for (Value& operand : operands) {
      if (is_float(operand.dtype())) operand = convert(operand, dtype);
    }
    x.graph().set_origins(x.origins());
    return x.graph().add(x.op(), operands);
  }

  std::map<std::pair<int, DType>, Value> converted_;
};

void widen_arithmetic(Graph& graph, DType narrow) {
  Converter converter;
  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    const auto* elementwise = node.as<Elementwise>();
    if (!elementwise && !node.op().epilogue() && !node.as<ArgReduce>()) return std::nullopt;
    std::vector<Value> operands = node.operands();
    for (Value& operand : operands) {
      if (operand.dtype() == narrow) operand = converter.convert(operand, DType::f32);
    }
    if (operands == node.operands() && node.dtype() != narrow) return std::nullopt;
    Op op = node.op();
    if (elementwise)
      op = Elementwise{with_f32_for(narrow, elementwise->program), elementwise->least_shape};
    if (const auto* attention = node.as<Attention>())
      op = Attention{with_f32_for(narrow, attention->scores), attention->zeroes_nan,
                     attention->epilogue};
    if (op.epilogue()) op = op.with_epilogue(with_f32_for(narrow, *op.epilogue()));
    graph.set_origins(node.origins());
    return converter.cast_back(graph.add(op, operands), node.dtype());
  });
}

void narrow_products(Graph& graph, DType narrow) {
  const std::set<int> roundable = roundable_products(graph);
  Converter converter;
  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    if (!roundable.contains(node.id()) || node.operand(0).dtype() == narrow) return std::nullopt;
    std::vector<Value> operands = node.operands();
    for (int i = 0; i < factor_count(node); ++i)
      operands[i] = converter.convert(operands[i], narrow);
    const Op& op = node.op();
    graph.set_origins(node.origins());
    return graph.add(
        op.epilogue()->empty() ? op.with_epilogue(ScalarProgram::identity(node.dtype())) : op,
        operands);
  });
}

}  // namespace

void set_precision(Graph& graph, DType precision) {
  for (const DType narrow : {DType::f16, DType::bf16}) {
    if (narrow != precision) widen_arithmetic(graph, narrow);
  }
  if (is_narrow_float(precision)) narrow_products(graph, precision);
}

}  // namespace ingot
