// sink_transposes and simplify_convolutions. Each test asserts the steps that are left, after the
// numbers were found to be the same.
#include <gmock/gmock.h>

#include <cmath>

#include "graph/printer.h"
#include "ops/ops.h"
#include "passes/passes.h"
#include "passes/pipeline.h"
#include "plan/planner.h"
#include "tests/support/cases.h"

namespace ingot::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;

class ConvPasses : public testing::Test {
 protected:
  Value input(const Shape& shape, DType dtype = DType::f32) {
    return g.input(fmt::format("x{}", g.inputs().size()), shape, dtype);
  }
  Value weight(const Extents& shape, const Fill& fill = normal(0, 0.3), DType dtype = DType::f32) {
    return g.constant(random_tensor(shape, dtype, fill, random));
  }
  Value per_channel(const Fill& fill = uniform(0.5, 2)) { return weight({4, 1, 1}, fill); }
  Value layer(Value x, const Extents& taps = {3, 3}, const ConvOptions& options = {{}, {1}}) {
    return conv(x, weight({4, x.size(1).value(), taps[0], taps[1]}), weight({4}), options);
  }

  /// Optimises, compares, and returns each step's operations. Images leave channels-last.
  std::vector<std::string> steps(const std::vector<Value>& outputs) {
    for (const Value y : outputs)
      g.output(fmt::format("y{}", g.outputs().size()), y.rank() == 4 ? to_channels_last(y) : y);
    NamedTensors inputs;
    for (const auto& [name, value] : g.inputs()) {
      const Extents shape = evaluate(value.shape(), {{"batch", 2}, {"height", 9}});
      inputs.emplace(name, random_tensor(shape, value.dtype(), normal(), random));
    }
    const NamedTensors before = evaluate_reference(g, inputs);
    optimize(g, std::nullopt);
    for (const auto& [name, got] : evaluate_reference(g, inputs)) {
      const OutputCheck check = compare_output(name, got, before.at(name), got.dtype());
      EXPECT_TRUE(check.passed) << check.detail << '\n' << to_string(g);
    }
    plan = make_plan(g);
    std::vector<std::string> names;
    names.reserve(plan.steps.size());
    for (const Step& step : plan.steps)
      names.push_back(fmt::format("{}", fmt::join(step.operations, " ")));
    return names;
  }

  /// For each window but the first, whether it finds its channels dense.
  std::vector<bool> reads_channels_last() const {
    std::vector<bool> dense;
    for (const Step& step : std::span(plan.steps).subspan(1)) {
      if (const auto* task = std::get_if<ConvTask>(&step.task))
        dense.push_back(task->window.input.columns.is_dense());
      if (const auto* task = std::get_if<PoolTask>(&step.task))
        dense.push_back(task->window.input.columns.is_dense());
    }
    return dense;
  }
  int64_t transposes() const {
    return std::ranges::count_if(g.nodes(), [](Value node) { return node.as<Transpose>(); });
  }

  Graph g;
  Dim batch = g.dim("batch"), height = g.dim("height");
  Value x = input({batch, 3, height, 8});
  Plan plan;
  std::mt19937 random;
};

TEST_F(ConvPasses, KeepChannelsLastThroughAResidualNetwork) {
  const Value stem = max_pool(relu(layer(x)), {2});
  const Value block = relu(layer(relu(layer(stem))) + stem);
  EXPECT_THAT(steps({flatten(global_avg_pool(block), 1)}),
              ElementsAre("conv add relu", "pool", "conv add relu", "conv add relu", "mean"));
  EXPECT_EQ(transposes(), 1);
}

TEST_F(ConvPasses, KeepChannelsLastThroughSqueezeAndExcite) {
  const Value y = layer(x);
  const Value gate = sigmoid(linear(mean(y, {2, 3}), weight({4, 4}), weight({4})));
  const Value scaled = y * broadcast_to(reshape(gate, {batch, 4, 1, 1}), y.shape());
  EXPECT_THAT(steps({layer(scaled)}), testing::Not(Contains("copy")));
  EXPECT_THAT(reads_channels_last(), ElementsAre(true));
}

TEST_F(ConvPasses, KeepChannelsLastThroughConcatSliceAndPad) {
  const Value y = layer(x);
  const Value joined = concat({slice(y, 1, 1, 3), layer(y)}, 1);
  steps({layer(pad(slice(joined, 3, 0, 8, 2), {0, 0, 1, 1}, {0, 0, 1, 0}, Pad::Mode::edge))});
  EXPECT_THAT(reads_channels_last(), ElementsAre(true, true));
  EXPECT_EQ(transposes(), 1);
}

TEST_F(ConvPasses, CancelThePermutesAroundChannelsLastLayers) {
  const auto normed = [](Value y) { return to_channels_first(layer_norm(to_channels_last(y))); };
  const Value stem = normed(layer(x));
  steps({layer(stem + normed(layer(stem)) * per_channel())});
  EXPECT_EQ(transposes(), 1);
}

TEST_F(ConvPasses, KeepChannelsLastThroughInstanceNorm) {
  const Value normed = layer_norm(layer(x) + 100, {}, {}, 1e-5, 2);
  EXPECT_THAT(steps({layer(rms_norm(layer(normed), {}, 1e-5, 2))}), testing::Not(Contains("copy")));
  EXPECT_EQ(std::ranges::count_if(g.nodes(), [](Value node) { return node.as<Norm>(); }), 0);
  EXPECT_EQ(transposes(), 1);
}

TEST_F(ConvPasses, KeepChannelsLastThroughGroupNorm) {
  const auto normed = [&](Value y) {
    const Value groups = reshape(y, {batch, 2, height * 16});
    return silu(reshape(layer_norm(groups), y.shape()) * per_channel());
  };
  // The input is channels-first, where groups are rows.
  const Value stem = layer(normed(input({batch, 4, height, 8})));
  const auto names = steps({layer(normed(stem + layer(normed(stem))))});
  EXPECT_THAT(names, Contains("group_norm mul sigmoid").Times(2));
  EXPECT_THAT(names, testing::Not(Contains("copy")));
}

TEST_F(ConvPasses, ShuffleChannelsInOneCopy) {
  const Value y = layer(x);
  const Value shuffled = reshape(transpose(reshape(y, {batch, 2, 2, height, 8}), 1, 2), y.shape());
  EXPECT_THAT(steps({layer(shuffled)}), ElementsAre("conv add", "copy", "conv add"));
  EXPECT_THAT(reads_channels_last(), ElementsAre(true));
}

TEST_F(ConvPasses, TurnFlattenedImagesIntoTokensForFree) {
  const Value tokens = transpose(flatten(layer(x), 2), 1, 2);
  EXPECT_THAT(steps({tokens + weight({4})}), ElementsAre("conv add"));
  EXPECT_EQ(transposes(), 1);
}

TEST_F(ConvPasses, KeepTheMeaningOfReductionsAndReshapes) {
  const Value y = layer(x);
  EXPECT_EQ(steps({sum(y, {2}), amax(y, {0, 3}), mean(y, {1}, true), argmax(y, 1), argmin(y, 3),
                   argmax(y), flatten(y, 1), reshape(y, {batch * 4, height, 2, 1, 4})})
                .front(),
            "conv add");
}

TEST_F(ConvPasses, LeaveOtherTransposesWhereTheyAre) {
  g.output("images", layer(x));
  const Value other = relu(transpose(input({batch, 5, 6})));
  const Value mixed = layer(x) + input({batch, 4, height, 8});
  g.output("other", other);
  g.output("mixed", mixed);
  sink_transposes(g);
  EXPECT_EQ(g.outputs()[1].value, other);
  EXPECT_EQ(g.outputs()[2].value, mixed);
}

TEST_F(ConvPasses, FoldBatchNormIntoTheWeights) {
  const Value y = (layer(x) - per_channel()) / per_channel() * per_channel() + per_channel();
  EXPECT_THAT(steps({relu(y)}), ElementsAre("conv add relu"));
  EXPECT_EQ(std::get<ConvTask>(plan.steps[0].task).sink.operands.size(), 1);
}

TEST_F(ConvPasses, ReadAnImageOfBytesThroughItsNormalisation) {
  const Value picture = g.input("picture", {height, 8, 3}, DType::u8);
  const Value pixels = (cast(picture, DType::f32) - weight({3})) / weight({3});
  const Value y =
      conv(unsqueeze(permute(pixels, {2, 0, 1}), 0), weight({4, 3, 3, 3}), {}, {{}, {1}});
  EXPECT_THAT(steps({relu(y)}), ElementsAre("conv relu"));
}

TEST_F(ConvPasses, MakeNoTableOfWhatVariesWithThePixel) {
  const Value picture = g.input("picture", {1, 3, 3, 3}, DType::u8);
  EXPECT_EQ(steps({conv(cast(picture, DType::f32) - weight({3}), weight({4, 3, 2, 2}))}).size(), 2);
}

TEST_F(ConvPasses, FoldIntoOnlyOneUserOfSharedWeights) {
  const Value w = weight({4, 3, 3, 3});
  EXPECT_THAT(steps({conv(x, w) * per_channel(), conv(input(x.shape()), w)}), Each("conv"));
}

TEST_F(ConvPasses, LeaveOtherScalesInTheEpilogue) {
  const auto bare = [&](const Fill& fill = normal(), DType dtype = DType::f32) {
    return conv(cast(x, dtype), weight({4, 3, 3, 3}, fill, dtype));
  };
  EXPECT_THAT(
      steps({bare() * weight({6}), bare() * per_channel(one_of({INFINITY})),
             bare(uniform(1e-30, 2e-30)) * per_channel(uniform(1e-9, 2e-9)) * 1e20,
             bare() / per_channel(one_of({0})), per_channel() - bare(),
             bare(normal(), DType::f16) * weight({4, 1, 1}, normal(), DType::f16)}),
      ElementsAre("conv mul", "conv mul", "conv mul", "conv div", "conv sub", "cast", "conv mul"));
}

TEST_F(ConvPasses, DoNotScaleAResultThatOthersRead) {
  const Value y = layer(x);
  EXPECT_THAT(steps({y, y * per_channel()}), ElementsAre("conv add", "mul"));
}

TEST_F(ConvPasses, AbsorbZeroPadding) {
  const Value padded = pad(x, {0, 0, 0, 1}, {0, 0, 2, 1});
  EXPECT_THAT(steps({layer(padded), avg_pool(padded, {2}, {.count_include_pad = false})}),
              ElementsAre("conv add", "pool"));
}

TEST_F(ConvPasses, LeaveOtherPadding) {
  const Shape margins{0, 0, 1, 1};
  steps({layer(pad(x, margins, margins, Pad::Mode::constant, 1)),
         layer(pad(x, margins, margins, Pad::Mode::edge)), layer(pad(x, {0, 1, 1, 1}, margins)),
         max_pool(pad(x, margins, margins), {2}),
         avg_pool(pad(x, margins, margins), {3}, {.ceil_mode = true}),
         avg_pool(pad(x, margins, margins), {3}, {.padding = {1}, .count_include_pad = false})});
  for (const auto& [name, y] : g.outputs()) EXPECT_EQ(y.operand(0).size(1), height + 2) << name;
}

TEST_F(ConvPasses, MakeProductsOfWindowsThatDoNotOverlap) {
  const Value y = layer(x);
  steps({layer(y, {1, 1}, {}), layer(y, {1, 1}, {{2}}), layer(y, {2, 3}, {{2, 3}}),
         layer(x, {4, 4}, {{4}}), layer(y, {2, 8}, {{4, 1}, {}, {2, 1}})});
  EXPECT_EQ(std::ranges::count_if(g.nodes(), [](Value node) { return node.as<Conv>(); }), 1);
}

TEST_F(ConvPasses, LeaveWindowsThatOverlapOrSkipOrArePadded) {
  EXPECT_THAT(steps({layer(x, {2, 2}, {}), layer(x, {2, 2}, {{3}}), layer(x, {1, 1}),
                     conv(x, weight({3, 1, 1, 1}), weight({3}), {.groups = 3})}),
              Each("conv add"));
}

TEST_F(ConvPasses, ReduceWhereOneWindowCoversTheImage) {
  const Value y = input({batch, 4, 3, 5});
  EXPECT_THAT(steps({avg_pool(y, {3, 5}), max_pool(y, {3, 5}), max_pool(y, {3, 4}),
                     avg_pool(y, {3, 5}, {.padding = {1}})}),
              ElementsAre("mean", "max", "pool", "pool"));
}

}  // namespace
}  // namespace ingot::test
