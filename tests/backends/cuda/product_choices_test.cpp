// Which kernel a large product gets. None of this needs nvcc or a GPU.
#include <gmock/gmock.h>

#include "backends/backend.h"
#include "ops/ops.h"
#include "passes/pipeline.h"
#include "targets/targets.h"

namespace ingot {
namespace {

using testing::HasSubstr;
using testing::Not;

Value project(Graph& g, Value x, int64_t width) {
  return matmul(x, g.constant(Tensor(x.dtype(), {x.shape().back().value(), width})));
}

std::string last_config(Graph graph) {
  optimize(graph);
  const DeviceProfile profile = find_target("nvidia-h100");
  return emit(make_plan(graph, profile), profile).plan.steps.back().call.config;
}

TEST(CudaProductChoices, OnlyAnOperandThatDiffersByRowIsReadAhead) {
  const auto config_with = [](const Shape& added) {
    Graph g;
    g.output("y", project(g, g.input("x", {2, 4096, 2880}, DType::f16), 320) +
                      g.input("added", added, DType::f16));
    return last_config(g);
  };
  EXPECT_THAT(config_with({2, 4096, 320}), HasSubstr(".has_outbox = true"));
  EXPECT_THAT(config_with({4096, 320}), HasSubstr(".has_outbox = true"));
  EXPECT_THAT(config_with({2, 1, 320}), Not(HasSubstr(".has_outbox = true")));
}

TEST(CudaProductChoices, ALongSumTakesTheWidestTile) {
  const auto config_for = [](int64_t k, int64_t n) {
    Graph g;
    g.output("y", project(g, g.input("x", {4096, k}, DType::f16), n));
    return last_config(g);
  };
  EXPECT_THAT(config_for(768, 2304), HasSubstr(".slabs = 2"));
  EXPECT_THAT(config_for(2048, 8192), HasSubstr(".tile_m = 128, .tile_n = 256"));
}

}  // namespace
}  // namespace ingot
