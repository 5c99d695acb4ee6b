#include <cmath>

#include "frontends/onnx/einsum.h"
#include "frontends/onnx/operators.h"
#include "ops/ops.h"

namespace ingot {
namespace {

Value scaled(Value x, double factor) {
  if (factor == 1) return x;
  if (is_float(x.dtype())) return x * factor;
  if (!(std::abs(factor) <= INT32_MAX) || std::trunc(factor) != factor)
    fail("integers cannot be scaled by {}", factor);
  return x * std::llround(factor);
}

Value import_gemm(OnnxNode& node) {
  const Value a = node.input(0), b = node.input(1);
  const std::optional<Value> bias = node.optional_input(2);
  const double alpha = node.real("alpha", 1), beta = node.real("beta", 1);
  if (b.rank() != 2 || (node.opset() < 29 && a.rank() != 2)) {
    fail("{} must be 2-D: A is {}, B is {}", node.opset() < 29 ? "A and B" : "B", a.shape(),
         b.shape());
  }
  const bool turn_a = node.flag("transA") && a.rank() > 1, turn_b = node.flag("transB");
  if (computed_type(a.dtype()) == DType::f32 && a.rank() > 1) {
    const Layout layout = make_layout(turn_a, turn_b);
    return bias ? addmm(*bias, a, b, beta, alpha, layout) : scaled(gemm(a, b, layout), alpha);
  }
  const Value y = scaled(matmul(turn_a ? transpose(a) : a, turn_b ? transpose(b) : b), alpha);
  if (!bias || beta == 0) return y;
  node.graph().require(Validity().require_broadcast_to(bias->shape(), y.shape(), "the bias"));
  return y + scaled(*bias, beta);
}

}  // namespace

OnnxOperators product_operators() {
  return {
      {"Einsum",
       [](OnnxNode& n) { return einsum(n.required<std::string>("equation"), n.inputs()); }},
      {"Gemm", import_gemm},
      {"MatMul", [](OnnxNode& n) { return matmul(n.input(0), n.input(1)); }},
  };
}

}  // namespace ingot
