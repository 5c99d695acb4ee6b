// Norms between products, which have no kernel of their own in 16 bits.
#include "backends/backend.h"
#include "passes/pipeline.h"
#include "tests/backends/cuda/kernel_test.h"

namespace ingot::gpu {
namespace {

class CudaFoldedNorms : public KernelTest {
 protected:
  Value dense(Value x, int64_t width) {
    const Dim& depth = x.shape().back();
    return linear(x, weight({width, depth}) / 32, weight({width}));
  }
  Value normed(Value x) {
    return layer_norm(x, weight({x.shape().back()}), weight({x.shape().back()}));
  }

  int64_t norm_kernels() const {
    Graph optimized = graph;
    optimize(optimized);
    return std::ranges::count_if(make_plan(optimized, profile).steps, [](const Step& step) {
      return std::holds_alternative<RowTask>(step.task);
    });
  }
};
INSTANTIATE_TEST_SUITE_P(, CudaFoldedNorms, testing::Values(DType::f16, DType::bf16),
                         [](const auto& test) { return to_string(test.param); });

TEST_P(CudaFoldedNorms, AfterEachBranch) {
  profile.workers = 132;
  const Value x = input({m, 384}), first = normed(dense(input({m, 384}), 384) + x);
  const Value second = normed(dense(relu(dense(first, 1536)), 384) + first);
  output("next", dense(second, 1000));
  EXPECT_EQ(norm_kernels(), 0);
  check(sizes_of({{0, 0, 0}, {1, 0, 0}, {23, 0, 0}, {128, 0, 0}, {201, 0, 0}, {700, 0, 0}}));
}

TEST_P(CudaFoldedNorms, BeforeAGatedBranchInLargeTiles) {
  profile.workers = 2;
  const Value sum = dense(input({m, 1096}), 288) + input({m, 288});
  const Value x = rms_norm(sum, weight({288}));
  const Value both = dense(x, 1024);
  output("stream", dense(slice(both, 1, 0, 512) * relu(slice(both, 1, 512, 1024)) / 4, 288) + sum);
  EXPECT_EQ(norm_kernels(), 0);
  check(sizes_of({{5, 0, 0}, {190, 0, 0}, {1100, 0, 0}}));
}

TEST_P(CudaFoldedNorms, WithFactorsFarFromOne) {
  const Value x = dense(input({70, 512}), 256);
  output("small", dense(layer_norm(x, weight({256}) / 8192), 512));
  output("none", dense(layer_norm(dense(input({70, 512}), 256) + 8), 512));
  output("zeros", dense(layer_norm(dense(input({70, 512}), 256),
                                   graph.constant(Tensor(GetParam(), {256})), weight({256})),
                        512));
  EXPECT_EQ(norm_kernels(), 0);
  check();
}

TEST_P(CudaFoldedNorms, ARowOfEqualElementsGivesTheShift) {
  const Value level =
      matmul(input({70, 512}), graph.constant(Tensor(GetParam(), {512, 768}))) + input({70, 1});
  output("level", dense(layer_norm(level), 512));
  EXPECT_EQ(norm_kernels(), 0);
  check();
}

TEST_P(CudaFoldedNorms, AnEncoderLayerIsFiveSteps) {
  const auto steps_with = [&](int layers) {
    graph = {};
    Value x = input({2, 128, 256});
    for (int i = 0; i < layers; ++i) {
      const auto heads = [&] {
        return permute(reshape(dense(x, 256), {2, 128, 4, 64}), {0, 2, 1, 3});
      };
      const Value mixed = permute(attention(heads(), heads(), heads()), {0, 2, 1, 3});
      x = normed(dense(reshape(mixed, {2, 128, 256}), 256) + x);
      x = normed(dense(gelu(dense(x, 1024)), 256) + x);
    }
    output("hidden", x);
    optimize(graph);
    return make_plan(graph, profile).steps.size();
  };
  EXPECT_EQ(steps_with(2) - steps_with(1), 5);
}

TEST_P(CudaFoldedNorms, OthersKeepTheirKernel) {
  const auto sums = [&](int64_t width) { return dense(input({m, 1024}), width); };
  const Value shown = normed(sums(256)), reduced = normed(sums(256));
  output("an output", shown);
  output("and its product", dense(shown, 512));
  output("another reader", dense(reduced, 512) + amax(reduced, {1}, true));
  output("no product before", dense(normed(input({m, 256})), 512));
  output("not affine", dense(relu(normed(sums(256))), 512));
  output("factors for each row", dense(layer_norm(sums(256)) * input({m, 1}), 512));
  output("ragged", dense(normed(sums(264)), 512));
  output("some columns", dense(slice(normed(sums(512)), 1, 0, 256), 512));
  const Value chained = layer_norm(dense(input({64, 2048}), 128));
  output("beside a chain", dense(chained, 2048));
  const Value gate = sigmoid(dense(chained, 64));
  output("a gate", gate);
  output("its chain", dense(chained, 64) * gate);
  EXPECT_EQ(norm_kernels(), 8);
}

}  // namespace
}  // namespace ingot::gpu
