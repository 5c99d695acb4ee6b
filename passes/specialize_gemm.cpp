#include "ops/dequantize.h"
#include "ops/ops.h"
#include "ops/product.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

Value as_dot(const Product& product) {
  std::vector<Value> operands{flatten(product.a), flatten(product.b)};
  for (const Value operand : product.epilogue_operands) operands.push_back(reshape(operand, {}));
  return product.a.graph().add(Dot{product.epilogue}, operands);
}

Value as_small_nk(Product product) {
  if (a_is_column_major(product.layout)) product.a = transpose(product.a);
  if (b_is_column_major(product.layout)) product.b = transpose(product.b);
  return product.a.graph().add(GemmRrrSmallNk{product.epilogue}, product.operands());
}

std::optional<Value> specialize(Value node) {
  std::optional<Product> product = as_product(node);
  if (!product || node.as<GemmRrrSmallNk>() || node.as<Gemv>()) return std::nullopt;
  if (product->epilogue.is_identity() && node.dtype() == product->a.dtype()) product->epilogue = {};

  const DimMap dims = node.op().extract_dims(node.operand_types());
  const Dim &m = dims["M"].size, &n = dims["N"].size, &k = dims["K"].size;
  if (element_count(node.shape()) == 1) return as_dot(*product);
  if (product->b.rank() == 2 && GemmRrrSmallNk::is_valid_shape({m, k}, {k, n}))
    return as_small_nk(*product);
  // One row times weights stays a product: backends pack those, and have a kernel for M = 1.
  if (n == 1 || (m == 1 && !is_weight(product->b)))
    return node.graph().add(Gemv{product->layout, product->epilogue}, product->operands());
  return std::nullopt;
}

}  // namespace

void specialize_gemm(Graph& graph) { rewrite_once(graph, specialize); }

}  // namespace ingot
