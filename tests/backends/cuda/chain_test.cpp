// Narrow networks in one kernel.
#include "tests/backends/cuda/kernel_test.h"

namespace ingot::gpu {
namespace {

class CudaChains : public KernelTest {
 protected:
  CudaChains() { reached_configs = {"ChainConfig"}; }

  /// Scaled to keep values near 1.
  Value layer(Value x, int width) {
    const int64_t depth = x.shape().back().value();
    return linear(x, weight({width, depth}), weight({width})) / (2 * std::sqrt(depth));
  }

  void check_each_tile() {
    check(sizes_of({{0, 2, 0}, {1, 1, 0}, {7, 3, 0}, {9, 2, 0}, {200, 1, 0}, {2003, 2, 0}}));
  }
};
INGOT_IN_EACH_FLOAT_TYPE(CudaChains);

TEST_P(CudaChains, LayersOfAnyWidth) {
  output("aligned", tanh(layer(relu(layer(relu(layer(input({m, 48}), 256)), 128)), 12)));
  output("ragged", layer(gelu(layer(relu(layer(input({m, n, 13}), 35)), 9)), 70));
  output("static", layer(relu(layer(input({5, 20}), 300)), 3));
  output("strided", layer(relu(layer(transpose(input({24, m})), 32)), 17));
  check_each_tile();
}

TEST_P(CudaChains, ResultsThatAreReadTwiceOrFromOutside) {
  const Value x = input({m, 40}), first = relu(layer(x, 40)), second = relu(layer(first, 40));
  output("residual", layer(second * first + x, 24));
  output("also an output", second);
  output("across rows", mean(first, {0}));
  const Value both = layer(input({m, 16}), 64);
  output("gated", layer(sigmoid(slice(both, 1, 0, 32)) * slice(both, 1, 32, 64), 20));
  output("joined", layer(concat({relu(layer(input({m, 8}), 24)), input({m, 5})}, 1), 20));
  check_each_tile();
}

TEST_P(CudaChains, ManyRowsTakeAKernelForEachLayer) {
  if (GetParam() == DType::f32) GTEST_SKIP() << "warpgroups take 16 bits";
  reached_configs.emplace_back("WarpgroupProductConfig");
  const Value x = input({m, 64});
  output("residual", layer(relu(layer(x, 256)), 64) + x);
  check(sizes_of({{300, 0, 0}, {11'000, 0, 0}, {9, 0, 0}}));
}

TEST_P(CudaChains, ReductionsAndNormsBetweenLayers) {
  const Value logits = layer(relu(layer(mean(input({m, 64, 49}), {2}), 16)), 8);
  output("logits", logits);
  output("sum", sum(abs(logits), {1}));
  output("softmax", softmax(layer(layer_norm(layer(input({m, 33}), 300)), 50)));
  output("gemv", sigmoid(layer(relu(layer(relu(layer(input({m, 20}), 64)), 100)), 1)));
  // Signs keep the sums exact, so that the reference has the same ties.
  const Value signs = sign(matmul(input({m, 20}), weight({20, 30})));
  output("label", argmax(sign(matmul(signs, weight({30, 45}))), 1, false, true));
  check_each_tile();
}

}  // namespace
}  // namespace ingot::gpu
