#include <gmock/gmock.h>

#include "backends/backend.h"
#include "passes/pipeline.h"
#include "plan/planner.h"
#include "targets/targets.h"
#include "tests/support/cases.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

class Planning : public testing::Test {
 protected:
  Value weight(const Extents& shape) {
    return g.constant(random_tensor(shape, DType::f32, normal(), random));
  }

  Emitted emitted(Value output, const DeviceProfile& profile = find_target("x86-avx2")) {
    g.output(fmt::format("y{}", g.outputs().size()), output);
    Graph graph = g;
    optimize(graph);
    return emit(make_plan(graph), profile);
  }

  std::vector<std::string> steps(Value output) {
    std::vector<std::string> names;
    for (const Step& step : emitted(output).plan.steps) names.push_back(step.operations.front());
    return names;
  }

  Graph g;
  Dim batch = g.dim("batch");
  Value x = g.input("x", {batch, 32});
  std::mt19937 random;
};

/// The offsets and the total that the runtime would work out.
std::pair<std::vector<Range>, int64_t> place(const Emitted& emitted, const Sizes& sizes) {
  std::vector<Range> spans;
  int64_t total = 0;
  for (const MemoryPlan::Slot& slot : emitted.memory.slots) {
    int64_t offset = 0;
    for (const int lower : slot.below) offset = std::max(offset, spans.at(lower).max);
    spans.push_back({offset, offset + emitted.plan.buffers[slot.buffer].bytes().evaluate(sizes)});
    total = std::max(total, spans.back().max);
  }
  return {spans, total};
}

TEST_F(Planning, ProducersWriteIntoAConcat) {
  EXPECT_THAT(steps(concat({matmul(x, weight({32, 20})), x, sum(x, {1}, true)}, 1)),
              ElementsAre("copy", "gemm", "sum"));
}

TEST_F(Planning, ViewsMoveNoData) {
  const Value every_other = slice(reshape(x, {batch, 4, 8}), 2, 0, 8, 2);
  EXPECT_THAT(steps(reshape(mean(transpose(every_other, 0, 2), {1}), {batch * 4})),
              ElementsAre("mean"));
}

TEST_F(Planning, AReshapeThatStridesCannotExpressCopiesOnce) {
  EXPECT_THAT(steps(flatten(transpose(reshape(x, {batch, 4, 8})), 1)), ElementsAre("copy"));
}

TEST_F(Planning, AChainNeedsTwoBuffersAndOneKernel) {
  Value y = x;
  for (int layer = 0; layer < 10; ++layer) y = relu(matmul(y, weight({32, 32})));
  const Emitted chain = emitted(y);
  EXPECT_EQ(place(chain, {{"batch", 100}}).second, 2 * 100 * 32 * 4);
  for (const Step& step : chain.plan.steps)
    EXPECT_EQ(step.call.kernel, chain.plan.steps.front().call.kernel);
  EXPECT_EQ(chain.memory.weight_bytes, 10 * 32 * 32 * 4) << "only the packed weights are kept";
}

TEST_F(Planning, MoreLayersAddNoCodeToTheProgram) {
  const auto statement_count = [&](int layers) {
    Graph deep;
    Value y = deep.input("x", {deep.dim("batch"), 32});
    for (int layer = 0; layer < layers; ++layer)
      y = matmul(y, deep.constant(random_tensor({32, 32}, DType::f32, normal(), random)));
    deep.output("y", y);
    const std::string text =
        emit(make_plan(deep), find_target("x86-avx2")).tree.files.at("program.cpp");
    return std::ranges::count(text, ';');  // Tables have none.
  };
  EXPECT_EQ(statement_count(30), statement_count(3));
}

TEST_F(Planning, AViewKeepsItsSourceAlive) {
  const Value h = matmul(x, weight({32, 32})), view = slice(h, 1, 0, 20);
  const Emitted result = emitted(matmul(matmul(h, weight({32, 32})), weight({32, 20})) * view);
  EXPECT_THAT(result.memory.slots,
              testing::Contains(testing::AllOf(testing::Field(&MemoryPlan::Slot::first_step, 0),
                                               testing::Field(&MemoryPlan::Slot::last_step, 2))));
}

TEST_F(Planning, LiveBuffersNeverOverlapAtAnySizes) {
  std::vector<Value> values{x, g.input("z", {g.dim("other"), 32})};
  for (int i = 0; i < 60; ++i) {
    const Value from = values[random() % values.size()];
    values.push_back(
        matmul(from, weight({from.size(1).value(), 20 + static_cast<int64_t>(random() % 200)})));
  }
  Value total = sum(x);
  for (const Value value : values) total = total + amax(value);
  const Emitted result = emitted(total);
  const std::vector<MemoryPlan::Slot>& slots = result.memory.slots;
  ASSERT_GT(slots.size(), 60);
  for (const Sizes& sizes :
       {Sizes{{"batch", 1}, {"other", 900}}, Sizes{{"batch", 900}, {"other", 1}},
        Sizes{{"batch", 64}, {"other", 64}}}) {
    const std::vector<Range> spans = place(result, sizes).first;
    for (size_t i = 0; i < slots.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        const bool live_together =
            slots[i].first_step <= slots[j].last_step && slots[j].first_step <= slots[i].last_step;
        ASSERT_FALSE(live_together && spans[i].min < spans[j].max && spans[j].min < spans[i].max)
            << i << " and " << j;
      }
    }
  }
}

TEST_F(Planning, KernelsFollowTheRangeOfMAndTheProfile) {
  const Value y = matmul(x, weight({32, 64}));
  EXPECT_THAT(emitted(y).plan.steps.front().call.config,
              testing::ContainsRegex("M=1: tile 1x16.*; tile 6x16"));
  DeviceProfile roomy = find_target("x86-avx2");
  roomy.vector_registers = 32;
  EXPECT_THAT(emitted(y, roomy).plan.steps.front().call.config, testing::HasSubstr("tile 6x32"));
  const Value many = matmul(g.input("many", {g.dim("rows", {8, 100}), 32}), weight({32, 64}));
  EXPECT_THAT(emitted(many).plan.steps.back().call.config, testing::StartsWith("tile 6x16"));
}

}  // namespace
}  // namespace ingot::test
