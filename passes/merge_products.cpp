#include <unordered_map>

#include "graph/regions.h"
#include "ops/dequantize.h"
#include "ops/ops.h"
#include "ops/product.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// Narrower products have kernels of their own.
constexpr int64_t least_columns = 16;

/// The layout, if the node is `x * weights`, with or without a constant bias per column, and no
/// elementwise op waits to become its epilogue.
std::optional<Layout> projection_layout(Value node) {
  const std::optional<Layout> layout = general_layout(node);
  if (!layout || !node.op().epilogue()->empty() || node.is_output()) return std::nullopt;
  if (!is_weight(node.operand(1)) || node.operand(1).rank() != 2 ||
      node.size(-1).value() < least_columns)
    return std::nullopt;
  if (std::ranges::any_of(node.users(),
                          [](Value user) { return user.as<Elementwise>() != nullptr; }))
    return std::nullopt;
  const auto* biased = node.as<Addmm>();
  if (!biased) return layout;
  const Value bias = node.operand(2);
  const bool is_plain = biased->alpha == 1 && biased->beta == 1 && bias.is_constant() &&
                        bias.dtype() == node.dtype() && bias.shape() == Shape{node.size(-1)};
  return is_plain ? layout : std::nullopt;
}

/// Equal for the weights that can be joined.
std::string storage_of(Value weights) {
  const std::optional<CodedWeight> coded = as_coded_weight(weights);
  return coded ? fmt::format("{} {} {}", to_string(coded->encoding), coded->codes.dtype(),
                             coded->scales.dtype())
               : "";
}

Value bias_of(Value projection) {
  if (projection.as<Addmm>()) return projection.operand(2);
  const int64_t columns = projection.size(-1).value();
  return projection.graph().constant(
      Tensor::of({columns}, std::vector(columns, 0.0F)).cast(projection.dtype()));
}

Value merged(const std::vector<Value>& projections, Layout layout) {
  std::vector<Value> weights, biases;
  std::vector<std::string> origins;
  for (const Value projection : projections) {
    weights.push_back(projection.operand(1));
    biases.push_back(bias_of(projection));
    std::ranges::copy(projection.origins(), std::back_inserter(origins));
  }
  const Value x = projections.front().operand(0);
  x.graph().set_origins(origins);
  const Value all = concat(weights, b_is_column_major(layout) ? 0 : 1);
  const bool has_bias =
      std::ranges::any_of(projections, [](Value node) { return node.as<Addmm>() != nullptr; });
  return has_bias ? addmm(concat(biases, 0), x, all, 1, 1, layout) : gemm(x, all, layout);
}

}  // namespace

void merge_products(Graph& graph) {
  struct Part {
    Value whole;
    Dim start;
  };
  std::unordered_map<int, Part> parts;
  const Regions regions(graph);
  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    const std::optional<Layout> layout = projection_layout(node);
    if (layout && !parts.contains(node.id())) {
      std::vector<Value> siblings = node.operand(0).users();
      std::erase_if(siblings, [&](Value other) {
        return projection_layout(other) != layout || other.operand(0) != node.operand(0) ||
               storage_of(other.operand(1)) != storage_of(node.operand(1)) ||
               !regions.of(other).runs_with(regions.of(node));
      });
      if (siblings.size() < 2) return std::nullopt;
      std::ranges::sort(siblings, {}, &Value::id);
      const Value whole = merged(siblings, *layout);
      for (Dim start; const Value sibling : siblings) {
        parts.emplace(sibling.id(), Part{whole, start});
        start += sibling.size(-1);
      }
    }
    const auto part = parts.find(node.id());
    if (part == parts.end()) return std::nullopt;
    return graph.add(Slice{node.rank() - 1, part->second.start, node.size(-1)},
                     {part->second.whole});
  });
}

}  // namespace ingot
