#include <algorithm>
#include <map>

#include "ops/constants.h"
#include "ops/ops.h"
#include "passes/quantization/narrowing.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

bool is_transpose_of(const Tensor& matrix, const Tensor& table) {
  const int64_t rows = table.shape()[0], width = table.shape()[1];
  if (matrix.dtype() != table.dtype() || matrix.shape() != Extents{width, rows}) return false;
  // A few rows at a time, so that neither is copied whole.
  constexpr int64_t step = 64;
  for (int64_t first = 0; first < rows; first += step) {
    const Extents part{std::min(step, rows - first), width};
    if (table.strided_copy(part, {width, 1}, first * width) !=
        matrix.strided_copy(part, {1, rows}, first))
      return false;
  }
  return true;
}

}  // namespace

void tie_weights(Graph& graph) {
  constexpr int64_t least_elements = 1 << 16;
  const auto is_large_matrix = [](Value x) {
    return x.constant() && x.rank() == 2 && x.constant()->size() >= least_elements;
  };
  std::vector<Value> tables;
  for (const Value node : graph.nodes()) {
    if (node.as<Gather>() && is_large_matrix(node.operand(0))) tables.push_back(node.operand(0));
  }
  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    if (!is_large_matrix(node) || std::ranges::count(tables, node) > 0) return std::nullopt;
    for (const Value table : tables) {
      if (is_transpose_of(*node.constant(), *table.constant())) return transpose(table);
    }
    return std::nullopt;
  });
}

}  // namespace ingot
