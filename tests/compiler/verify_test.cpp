#include <cmath>

#include "compiler/lowest_precision.h"
#include "passes/pipeline.h"
#include "tests/support/cases.h"
#include "tests/support/tensors.h"

namespace ingot {
namespace {

bool passes(const std::vector<float>& got, const std::vector<float>& want,
            DType precision = DType::f32) {
  return compare_output("y", floats({std::ssize(got)}, got), floats({std::ssize(want)}, want),
                        precision)
      .passed;
}

TEST(Tolerances, FollowTheLargestValueInF32) {
  EXPECT_TRUE(passes({100, 0.009F}, {100, 0}));
  EXPECT_FALSE(passes({100, 0.011F}, {100, 0}));
  EXPECT_FALSE(passes({1}, {1, 1}));
}

TEST(Tolerances, NanAndInfinityMustMatch) {
  EXPECT_TRUE(passes({nan_f32, -inf_f32}, {nan_f32, -inf_f32}));
  EXPECT_FALSE(passes({inf_f32}, {-inf_f32}));
  EXPECT_FALSE(passes({nan_f32}, {1}));
  EXPECT_FALSE(passes({1}, {nan_f32}));
  EXPECT_FALSE(passes({inf_f32, 2}, {inf_f32, 1}));
}

TEST(Tolerances, BoundTheL2ErrorIn16Bits) {
  EXPECT_TRUE(passes({1.004F, 1.004F}, {1, 1}, DType::f16));
  EXPECT_FALSE(passes({1.006F, 1.006F}, {1, 1}, DType::f16));
  EXPECT_TRUE(passes({1.03F, 1.03F}, {1, 1}, DType::bf16));
}

TEST(Tolerances, LetFewIntegersDifferIn16Bits) {
  Tensor got(DType::i64, {100});
  const Tensor want(DType::i64, {100});
  got.values<int64_t>()[0] = got.values<int64_t>()[1] = 1;
  EXPECT_FALSE(compare_output("y", got, want, DType::f32).passed);
  EXPECT_TRUE(compare_output("y", got, want, DType::f16).passed);
  got.values<int64_t>()[2] = 1;
  EXPECT_FALSE(compare_output("y", got, want, DType::f16).passed);
}

TEST(Tolerances, AnExactValueKeepsItsBits) {
  const auto same = [](float got, float want) {
    return compare_output("y", floats({2}, {1e18, got}), floats({2}, {1e18, want}), exact).passed;
  };
  EXPECT_TRUE(same(0.1F, 0.1F));
  EXPECT_TRUE(same(nan_f32, nan_f32));
  EXPECT_FALSE(same(std::nextafter(0.1F, 1.0F), 0.1F));
  EXPECT_FALSE(same(0.0F, -0.0F));
}

TEST(Tolerances, FollowWhatEachOutputDependsOn) {
  Graph g;
  const Value x = g.input("x", {4, 32}), w = g.constant(counting({32, 32}));
  const Value positions = cast(g.input("positions", {4, 32}, DType::i64), DType::f32);
  g.output("moved", cast(gather(transpose(x), g.input("ids", {3}, DType::i64)), DType::f16));
  g.output("plain", exp(x));
  g.output("widened", exp(cast(g.input("h", {4}, DType::f16), DType::f32)));
  g.output("through", exp(cast(cast(exp(x), DType::bf16), DType::f32)));
  g.output("product", argmax(matmul(x, w), 1));
  g.output("angles", matmul(positions, w));
  std::map<std::string, Precision> want{{"moved", exact},        {"plain", DType::f32},
                                        {"widened", DType::f32}, {"through", DType::bf16},
                                        {"product", DType::f32}, {"angles", DType::f32}};
  EXPECT_EQ(output_precisions(g, {}), want);
  want["product"] = DType::f16;
  EXPECT_EQ(output_precisions(g, {.uses_tf32 = true}), want);
  EXPECT_EQ(output_precisions(g, {DType::f16}), want);
}

TEST(Verify, AHalfOutputDoesNotExcuseAnother) {
  const auto model = [](double factor) {
    Graph g;
    const Value x = g.input("x", {3});
    g.output("half", cast(exp(x), DType::f16));
    g.output("full", x * factor);
    return g;
  };
  const TemporaryFolder folder;
  const Artifact artifact = compile(model(1.001), {.output = folder.path() / "out"});
  const NamedTensors inputs{{"x", floats({3}, {1, 2, 3})}};
  const std::vector<OutputCheck> checks = verify(model(1.002), artifact, inputs);
  EXPECT_TRUE(checks.at(0).passed);
  EXPECT_FALSE(checks.at(1).passed);
  EXPECT_THAT(locate_difference(model(1.002), artifact, inputs), testing::HasSubstr("kernel mul"));
}

TEST(Verify, TheReferenceRoundsAnAngleAsTheModelDoes) {
  Graph g;
  const Value angle = matmul(g.constant(floats({1, 1}, {8191})), g.constant(floats({1, 1}, {0.7})));
  const float rounded = 8191 * 0.7F;
  EXPECT_FLOAT_EQ(result_of(cos(angle)).to_vector<float>()[0], std::cos(rounded));
}

/// T5's buckets, whose edges are at powers of two in f32 and just beside them in f64.
TEST(Verify, TheReferenceTruncatesAndComparesInF32) {
  Graph g;
  const Value distance = cast(g.input("distance", {4}, DType::i64), DType::f32);
  const Value far = log(distance / 8) / std::log(16.0F) * 8;
  g.output("bucket", cast(far, DType::i64));
  g.output("floor", floor(slice(far, 0, 1, 3)));
  g.output("is_edge", cast(equal(far, 2), DType::i64));
  const NamedTensors inputs{{"distance", integers({4}, {15, 16, 32, 128})}};
  const NamedTensors want{{"bucket", integers({4}, {1, 2, 4, 8})},
                          {"floor", floats({2}, {2, 4})},
                          {"is_edge", integers({4}, {0, 1, 0, 0})}};
  EXPECT_EQ(evaluate_reference(g, inputs), want);
  optimize(g);
  EXPECT_EQ(evaluate_reference(g, inputs), want);
}

}  // namespace
}  // namespace ingot
