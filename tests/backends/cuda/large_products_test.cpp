// What only products of many tiles have: outboxes, slabs and a direction.
#include "backends/backend.h"
#include "ops/dequantize.h"
#include "passes/pipeline.h"
#include "tests/backends/cuda/kernel_test.h"

namespace ingot::gpu {
namespace {

class CudaLargeProducts : public KernelTest {
 protected:
  CudaLargeProducts() { profile.workers = 2; }

  Value dense(Value x, int64_t width) {
    return linear(x, weight({width, x.shape().back()}) / 32, weight({width}));
  }
};
INSTANTIATE_TEST_SUITE_P(, CudaLargeProducts, testing::Values(DType::f16, DType::bf16),
                         [](const auto& test) { return to_string(test.param); });

// The last tile has one row, a part of its first slab, or of its second.
TEST_P(CudaLargeProducts, InTwoSlabs) {
  reached_configs = {".slabs = 2"};
  const auto rows = [&](int64_t count) { return input({count, 456}); };
  output("gelu", gelu(dense(rows(1025), 384)));
  output("ragged", dense(rows(1070), 352));
  const Value both = dense(rows(1120), 384);
  output("gated", slice(both, 1, 0, 192) * relu(slice(both, 1, 192, 384)));
  const Value normed = layer_norm(dense(rows(1100), 384), weight({384}), weight({384}));
  output("between norms", dense(layer_norm(dense(normed, 384)), 576));
  check();
}

TEST_P(CudaLargeProducts, ThroughOutboxes) {
  reached_configs = {".teams = 1, .has_outbox = true", ".teams = 2, .has_outbox = true"};
  for (const auto& [depth, width] : {std::pair{40, 256}, {136, 480}, {1160, 160}, {520, 96}})
    output("residual", relu(dense(input({m, depth}), width) + input({m, width})));
  output("in a slot",
         concat({input({m, 8}), dense(input({m, 72}), 256) + input({m, 256}), input({m, 24})}, 1));
  output("batched", matmul(input({3, m, 72}), weight({3, 72, 256})) + input({m, 256}));
  output("of two inputs", matmul(input({3, m, 72}), input({3, 72, 224})) + input({3, m, 224}));
  check(sizes_of({{7, 0, 0}, {193, 0, 0}, {1100, 0, 0}}));
}

TEST_P(CudaLargeProducts, EachLayerOfAChainHasItsOwnResult) {
  profile.workers = 12;
  reached_configs = {".has_outbox = true"};
  const Value wide = relu(dense(input({20'000, 64}), 256) + input({20'000, 256}));
  output("wide", wide);
  output("again", dense(relu(dense(wide, 64)), 256) + wide);
  check();
}

TEST_P(CudaLargeProducts, WithRowsThatAreNoWholeVectors) {
  output("logits", dense(input({700, 72}), 1003) + input({700, 1003}));
  const Value both = dense(input({700, 72}), 2 * 251);
  output("gated", slice(both, 1, 0, 251) * relu(slice(both, 1, 251, 502)));
  check();
}

TEST_P(CudaLargeProducts, WithDecodedWeightsTakeMisalignedTensors) {
  reached_configs = {"for aligned tensors"};
  Tensor codes(DType::u8, {128, 256});
  for (int i = 0; uint8_t& code : codes.values<uint8_t>()) code = i++ * 37 % 251;
  const Value middle =
      graph.constant(Tensor::of<int32_t>({128, 1}, std::vector(128, 128)).cast(DType::u8));
  const Value weights = graph.add(Dequantize{{8, {1, 256}}, GetParam()},
                                  {graph.constant(codes), sign(weight({128, 1})) / 256, middle});
  output("decoded", matmul(input({300, 256}), transpose(weights)) + input({300, 128}));
  check();
}

TEST_P(CudaLargeProducts, RunAgainstTheStepAfterThem) {
  Value x = input({4096, 1024});
  for (int i = 0; i < 3; ++i) x = relu(dense(x, 1024));
  output("shares", softmax(x));
  optimize(graph);
  std::vector<bool> directions;
  for (const Step& step : make_plan(graph, profile).steps)
    directions.push_back(step.runs_backwards);
  EXPECT_EQ(directions, (std::vector{true, false, true, false}));
}

}  // namespace
}  // namespace ingot::gpu
