// What the CUDA backend writes. None of this needs nvcc or a GPU.
#include "backends/backend.h"
#include "ops/ops.h"
#include "passes/pipeline.h"
#include "plan/planner.h"
#include "targets/targets.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Emitted emit_for_h100(Graph graph) {
  optimize(graph);
  const DeviceProfile profile = find_target("nvidia-h100");
  return emit(make_plan(graph, profile), profile);
}

/// The template that each `__global__` function calls, in order.
std::vector<std::string> kernels_of(const Graph& graph) {
  std::string source;
  for (const auto files = emit_for_h100(graph).tree.files; const auto& [path, text] : files) {
    if (path.ends_with(".cu")) source += text;
  }
  std::vector<std::string> names;
  for (size_t end = 0; (end = source.find("<config", end + 1)) != std::string::npos;) {
    const size_t begin = source.rfind(' ', end) + 1;
    names.push_back(source.substr(begin, end - begin));
  }
  return names;
}

Graph product(const std::function<Dim(Graph&)>& rows, DType dtype) {
  Graph g;
  g.output("y", matmul(g.input("x", {rows(g), 256}, dtype), g.constant(Tensor(dtype, {256, 512}))));
  return g;
}

TEST(CudaEmit, AProductGetsOnlyTheKernelsThatItsSizesCanReach) {
  const auto up_to = [](int64_t most) { return [=](Graph& g) { return g.dim("m", {1, most}); }; };
  EXPECT_THAT(kernels_of(product(up_to(1 << 20), DType::f16)),
              testing::IsSupersetOf({"warpgroup_product", "warpgroup_product", "narrow_product"}));
  EXPECT_THAT(kernels_of(product(up_to(64), DType::f16)), ElementsAre("narrow_product"));
  EXPECT_THAT(kernels_of(product(up_to(64), DType::f32)), ElementsAre("tiled_product"));
  EXPECT_THAT(kernels_of(product([](Graph&) { return 8192; }, DType::bf16)),
              ElementsAre("warpgroup_product"));
}

Value layer(Graph& g, Value x, int64_t width) {
  return relu(matmul(x, g.constant(Tensor(x.dtype(), {x.shape().back().value(), width}))));
}

TEST(CudaEmit, ANarrowNetworkIsOneKernelAndNeedsNoWorkspace) {
  Graph g;
  const Value pooled = mean(g.input("x", {g.dim("m"), 64, 49}, DType::f16), {2});
  g.output("y", argmax(softmax(layer(g, layer(g, pooled, 100), 30)), 1));
  const Emitted emitted = emit_for_h100(g);
  ASSERT_EQ(emitted.plan.steps.size(), 1);
  EXPECT_EQ(emitted.plan.steps[0].earlier_tasks.size(), 4);
  EXPECT_THAT(emitted.memory.slots, testing::IsEmpty());
}

TEST(CudaEmit, AWideChainOfManyRowsRunsOneByOne) {
  const auto kernels_for = [](int64_t rows) {
    Graph g;
    g.output("y", layer(g, layer(g, g.input("x", {rows, 64}, DType::f16), 256), 64));
    return kernels_of(g);
  };
  EXPECT_THAT(kernels_for(3000), testing::Contains("chain"));
  EXPECT_THAT(kernels_for(200'000), ElementsAre("warpgroup_product", "warpgroup_product"));
}

TEST(CudaEmit, AChainEndsWhereRowsMeetOrWeightsDoNotFit) {
  const auto steps_with = [](const std::function<Value(Graph&, Value)>& between) {
    Graph g;
    const Value x = g.input("x", {64, 64}, DType::f16);
    g.output("y", layer(g, between(g, layer(g, x, 64)), 32));
    return emit_for_h100(g).plan.steps.size();
  };
  EXPECT_EQ(steps_with([](Graph& g, Value x) { return layer(g, x, 512); }), 1);
  EXPECT_EQ(steps_with([](Graph& g, Value x) { return layer(g, x, 4096); }), 3);
  EXPECT_EQ(steps_with([](Graph&, Value x) { return transpose(x); }), 2);
  EXPECT_EQ(steps_with([](Graph&, Value x) { return x + slice(x, 0, 0, 1); }), 3);
}

TEST(CudaEmit, AGatedProductIsOneKernel) {
  Graph g;
  const Value both =
      matmul(g.input("x", {4096, 512}, DType::f16), g.constant(Tensor(DType::f16, {512, 1024})));
  g.output("y", slice(both, 1, 0, 512) * gelu(slice(both, 1, 512, 1024)));
  EXPECT_THAT(kernels_of(g), ElementsAre("warpgroup_product"));
  EXPECT_THAT(emit_for_h100(g).memory.slots, testing::IsEmpty());
}

TEST(CudaEmit, EachCardHasRoomForTheLargestTiles) {
  for (const DType dtype : {DType::f32, DType::f16}) {
    Graph g;
    const Dim m = g.dim("m");
    for (const int depth : {64, 128, 256, 512}) {
      const Value x = g.input(fmt::format("x{}", depth), {m, depth}, dtype);
      g.output(fmt::format("heads{}", depth),
               g.add(Attention{ScalarProgram::identity(DType::f32)}, {x, x, x}));
      g.output(fmt::format("square{}", depth), gemm(x, x, Layout::rcr));
    }
    for (const std::string& name : builtin_targets()) {
      if (!name.starts_with("nvidia")) continue;
      EXPECT_NO_THROW(emit(make_plan(g), find_target(name))) << name;
    }
    DeviceProfile tiny = find_target("nvidia-l4");
    tiny.gpu.shared_bytes = 16384;
    EXPECT_REFUSED(emit(make_plan(g), tiny), "but the profile gives a block 16384");
  }
}

TEST(CudaEmit, OnlyFewLongRowsTakeTwoStages) {
  const auto kernels_of_mean = [](const Shape& shape) {
    Graph g;
    g.output("y", mean(g.input("x", shape), {1}));
    return kernels_of(g);
  };
  EXPECT_THAT(kernels_of_mean({2, 1 << 20}), ElementsAre("fold_rows", "fold_slices"));
  EXPECT_THAT(kernels_of_mean({1 << 14, 1 << 20}), ElementsAre("fold_rows"));
  EXPECT_THAT(kernels_of_mean({2, 512}), ElementsAre("fold_rows"));
  EXPECT_THAT(kernels_of_mean({2, 49}), ElementsAre("fold_short_rows"));
}

TEST(CudaEmit, EqualStepsShareAKernel) {
  Graph g;
  g.output("a", relu(g.input("x", {100})));
  g.output("b", relu(g.input("y", {100})));
  g.output("c", relu(g.input("z", {200})));
  EXPECT_THAT(kernels_of(g), ElementsAre("map", "map"));
}

TEST(CudaEmit, AConstantOperandIsStoredOnlyInItsPackedForm) {
  Graph g;
  g.output("y", matmul(g.input("x", {g.dim("m"), 13}, DType::f16),
                       g.constant(Tensor(DType::f16, {13, 64}))));
  const Emitted emitted = emit_for_h100(g);
  EXPECT_EQ(emitted.memory.weight_bytes, 64 * 16 * 2);
  EXPECT_THAT(emitted.plan.steps.front().call.config, HasSubstr(".b_is_packed = true"));
}

TEST(CudaEmit, AReductionComputesTheMapThatOnlyItReads) {
  Graph g;
  const Value x = g.input("x", {64, 256});
  g.output("y", amax(relu(x), {1}));
  EXPECT_THAT(kernels_of(g), ElementsAre("fold_rows"));
  g.output("z", relu(x));
  EXPECT_THAT(kernels_of(g), ElementsAre("map", "fold_rows"));

  Graph squares, gemv;
  const Value q = squares.input("q", {64, 256});
  squares.output("y", amax(q * q, {1}));
  EXPECT_THAT(kernels_of(squares), ElementsAre("fold_rows"));
  gemv.output("y", matmul(gemv.input("w", {64, 256}), gelu(gemv.input("x", {256, 1}))));
  EXPECT_THAT(kernels_of(gemv), ElementsAre("map", "fold_rows"));
}

TEST(CudaEmit, OnlyHopperGetsWarpgroupProducts) {
  const Graph g = product([](Graph&) { return 8192; }, DType::f16);
  const Emitted emitted = emit(make_plan(g), find_target("nvidia-a100"));
  EXPECT_THAT(emitted.plan.steps.front().call.config, testing::StartsWith("TiledProductConfig"));
}

TEST(CudaEmit, RefusesAGpuWithoutAsynchronousCopies) {
  Graph g;
  g.output("y", relu(g.input("x", {4})));
  DeviceProfile profile = find_target("nvidia-h100");
  profile.instruction_set = "sm_75";
  EXPECT_REFUSED(emit(make_plan(g), profile), "needs sm_80 or later");
}

TEST(CudaEmit, Tf32LeavesPositionsAndShortSums) {
  const auto uses_tf32 = [](int64_t k, DType dtype) {
    Graph g;
    g.output("y", matmul(cast(g.input("x", {4096, k}, dtype), DType::f32), g.input("w", {k, 512})));
    DeviceProfile profile = find_target("nvidia-h100");
    profile.uses_tf32 = true;
    const Emitted emitted = emit(make_plan(g, profile), profile);
    return emitted.plan.steps.back().call.config.find(".uses_tf32 = true") != std::string::npos;
  };
  EXPECT_TRUE(uses_tf32(64, DType::f32));
  EXPECT_FALSE(uses_tf32(64, DType::i64));
  EXPECT_FALSE(uses_tf32(1, DType::f32));
}

}  // namespace
}  // namespace ingot
