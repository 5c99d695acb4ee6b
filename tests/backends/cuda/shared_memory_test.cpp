// The smallest cases that take each kernel that uses shared memory through all of its barriers.
// They are what compute-sanitizer's racecheck runs, which is too slow for the other tests.
#include "ops/cumsum.h"
#include "ops/group_norm.h"
#include "tests/backends/cuda/kernel_test.h"

namespace ingot::gpu {
namespace {

class CudaSharedMemory : public KernelTest {
 protected:
  CudaSharedMemory() { profile.workers = 2; }
};
INGOT_IN_EACH_FLOAT_TYPE(CudaSharedMemory);

TEST_P(CudaSharedMemory, Reductions) {
  output("rows in two stages", sum(input({1, 40000}), {1}));
  output("short rows", mean(input({70, 49}), {1}));
  output("columns", argmax(input({2, 40, 24}), 1));
  output("running sum", graph.add(CumSum{0}, {input({2100})}));
  output("softmax", softmax(input({3, 2048})));
  output("norm", layer_norm(input({2, 9000})));
  for (const int pixels : {20, 2100})
    output("group norm", graph.add(GroupNorm{4, 1e-5}, {input({1, pixels, 40})}));
  check();
}

TEST_P(CudaSharedMemory, Products) {
  output("small", matmul(input({4100, 3}), weight({3, 2})));
  output("large tiles", matmul(input({70, 264}), input({264, 72})));
  output("small tiles", matmul(input({20, 328}), input({328, 24})));
  output("patches", conv(input({1, 8, 6, 6}), input({8, 8, 3, 3})));
  check();
}

TEST_P(CudaSharedMemory, NarrowProducts) {
  profile.workers = 132;
  output("narrow", matmul(input({20, 328}), input({328, 24})));
  check();
}

TEST_P(CudaSharedMemory, ProductsWithWeights) {
  profile.workers = 1;
  output("two teams", matmul(input({250, 264}), weight({264, 256})) + input({250, 256}));
  output("one team", matmul(input({250, 1096}), weight({1096, 256})));
  output("two slabs", matmul(input({380, 392}), weight({392, 192})));
  if (GetParam() != DType::f32)
    reached_configs = {".tile_m = 128", ".tile_m = 64", ".teams = 2", ".slabs = 2"};
  output("one warpgroup", matmul(input({64, 584}), weight({584, 64})));
  check();
}

TEST_P(CudaSharedMemory, ProductsInClusters) {
  profile.workers = 132;
  output("patches", conv(to_channels_first(input({1, 5, 5, 256})), weight({32, 256, 3, 3})));
  output("rows", matmul(input({130, 1536}), weight({1536, 256})));
  if (GetParam() != DType::f32) reached_configs = {".splits = 8", ".splits = 4"};
  check();
}

TEST_P(CudaSharedMemory, ProductsOfTwoInputs) {
  profile.workers = 1;
  if (GetParam() != DType::f32) reached_configs = {"PanelLines::across_k"};
  output("mapped", matmul(input({250, 456}), input({456, 128})));
  check();
}

TEST_P(CudaSharedMemory, ProductsAroundNorms) {
  for (const int rows : {16, 330}) {
    const Value sums = matmul(input({rows, 512}), weight({512, 256}) / 32);
    output("normed", matmul(layer_norm(sums), weight({256, 512})));
  }
  check();
}

TEST_P(CudaSharedMemory, Chains) {
  profile.workers = 1;
  reached_configs = {"ChainConfig"};
  const Value hidden = relu(matmul(amax(input({300, 24, 9}), {2}), weight({24, 40})));
  output("chain", softmax(matmul(hidden, weight({40, 20})) / 256));
  check();
}

TEST_P(CudaSharedMemory, Attention) {
  for (const auto& [queries, keys] : {std::pair{100, 140}, {3, 270}}) {
    output("attention", fused_attention(input({queries, 32}), input({keys, 32}), input({keys, 32}),
                                        input({keys}, DType::boolean), input({keys}, DType::f32)));
  }
  check();
}

}  // namespace
}  // namespace ingot::gpu
