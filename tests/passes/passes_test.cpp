// Each test asserts the structure that the pipeline leaves, and then that the numbers are the same.
#include "passes/passes.h"

#include <gmock/gmock.h>

#include "ops/flow.h"
#include "passes/angles.h"
#include "passes/fusion.h"
#include "passes/roundable_products.h"
#include "tests/passes/fixture.h"
#include "tests/support/errors.h"

namespace ingot::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

TEST_F(Passes, FoldsConstantsAndDropsDeadCode) {
  const Value x = input({batch, 4});
  exp(x);
  EXPECT_THAT(optimized({x * sum(tanh(weight({3, 4})), {0})}), ElementsAre("elementwise"));
  EXPECT_TRUE(result().operand(1).constant());
}

TEST_F(Passes, DoesNotStoreALargeBroadcast) {
  EXPECT_THAT(optimized({broadcast_to(weight({100}), {100, 100})}), ElementsAre("broadcast"));
}

TEST_F(Passes, MergesDuplicatesButNotLookalikes) {
  const Value x = input({batch, 40});
  const Tensor w = random_tensor({40, 20}, DType::f32, normal(), random);
  Tensor other = w.strided_copy(w.shape(), {20, 1});
  other.values<float>().back() += 1;
  EXPECT_THAT(optimized({matmul(x, g.constant(w)), matmul(x, g.constant(w)),
                         matmul(x, g.constant(other)), x * 0.0, x * -0.0}),
              ElementsAre("gemm", "gemm", "elementwise", "elementwise"));
}

TEST_F(Passes, AnErrorInAPassNamesItsNode) {
  const Value index = g.constant(Tensor::of<int64_t>({}, {3})) + 5, table = input({5, 4});
  g.set_origins({"lookup"});
  g.output("y", gather(table, index));
  EXPECT_THAT([&] { optimize(g); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("node 'lookup'")));
}

TEST_F(Passes, ASliceGoesUpAVeryLongChain) {
  Value x = input({8, 4});
  for (int i = 0; i < 1000; ++i) x = sin(x);
  optimized({slice(x, 0, 0, 1)});
  EXPECT_EQ(find<Slice>().operand(0), g.inputs().front().value);
}

TEST_F(Passes, ASquareWithAnExponentOfOneElementIsAProduct) {
  const Value x = input({3, 4}), y = pow(x, g.constant(Tensor::of<float>({1}, {2})));
  EXPECT_EQ(y.operands(), (x * x).operands());
  EXPECT_EQ(pow(x, g.constant(Tensor::of<float>({1, 1, 1}, {2}))).rank(), 3);
}

TEST_F(Passes, CancelsViews) {
  const Value x = input({batch, 3, 4});
  EXPECT_THAT(
      optimized({permute(reshape(flatten(permute(x, {1, 2, 0})), {3, 4, batch}), {2, 0, 1})}),
      IsEmpty());
}

TEST_F(Passes, FoldsOnlyAMatrixTransposeIntoTheLayout) {
  const Value a = input({20, 20, 20});
  EXPECT_THAT(
      optimized({matmul(transpose(a), transpose(weight({20, 20}))), matmul(transpose(a, 0, 1), a)}),
      ElementsAre("gemm", "transpose", "gemm"));
  EXPECT_EQ(result().as<Gemm>()->layout, Layout::ccr);
}

TEST_F(Passes, MakesAddmmWithAnEpilogue) {
  const Value hidden = weight({24}) + matmul(input({batch, 7, 32}), weight({32, 24}));
  EXPECT_THAT(optimized({silu(hidden) + input({batch, 7, 24})}), ElementsAre("addmm"));
  EXPECT_EQ(epilogue(), "add(mul(x0, sigmoid(x0)), x1)");
  EXPECT_EQ(result().origins().size(), 5);
}

TEST_F(Passes, FusesThroughReshapesAndTransposes) {
  const Value heads =
      permute(reshape(matmul(input({batch, 32}), weight({32, 24})), {batch, 4, 6}), {1, 0, 2});
  EXPECT_THAT(optimized({relu(heads * 0.5 + input({4, batch, 6})),
                         tanh(flatten(global_avg_pool(input({batch, 3, 2, 2})), 1) + weight({3}))}),
              UnorderedElementsAre("transpose", "reshape", "gemm", "reshape", "transpose", "reduce",
                                   "reshape"));
}

TEST_F(Passes, TwoProducersBehindViewsComeToRest) {
  const Value x = input({batch, 32});
  const auto names = optimized({reshape(matmul(x, weight({32, 24})), {batch, 4, 6}) +
                                reshape(matmul(x, weight({32, 24})), {batch, 4, 6})});
  EXPECT_THAT(names, testing::Not(Contains("elementwise")));
}

TEST_F(Passes, SaysWhyAFusionWasDeclined) {
  const Value x = input({batch, 32}), shown = matmul(x, weight({32, 24})),
              shared = matmul(x, weight({32, 20}));
  optimized({shown, relu(shown), tanh(shared), exp(shared), sum(x, {1}, true) + x});
  std::vector<std::string> reasons;
  for (const DeclinedFusion& fusion : declined_fusions(g)) reasons.push_back(fusion.reason);
  EXPECT_THAT(reasons,
              ElementsAre(HasSubstr("an output"), HasSubstr("2 users"), HasSubstr("2 users"),
                          HasSubstr("broadcasts [batch, 1] to [batch, 32]")));
}

TEST_F(Passes, BoundsTheLengthOfAProgram) {
  Value x = input({batch});
  for (int i = 0; i < 100; ++i) x = tanh(x + i * 0.01);
  EXPECT_THAT(optimized({x}).size(), testing::AllOf(testing::Gt(1), testing::Lt(8)));
}

TEST_F(Passes, PicksSmallNkUpToItsLimits) {
  const auto layer = [&](int64_t k, int64_t n) {
    return relu(linear(input({batch, k}), weight({n, k}), weight({n})));
  };
  EXPECT_THAT(optimized({layer(16, 8), layer(17, 8), layer(16, 9)}),
              ElementsAre("gemm_rrr_small_nk", "addmm", "addmm"));
  EXPECT_EQ(epilogue(), "relu(add(x0, x1))");
}

TEST_F(Passes, PicksDotAndGemv) {
  const Value v = input({40});
  std::vector<std::string> names =
      optimized({sqrt(matmul(v, v)), matmul(input({batch, 40}), v), matmul(v, input({40, 30})),
                 matmul(v, weight({40, 30}))});
  std::erase(names, "reshape");
  EXPECT_THAT(names, ElementsAre("dot", "gemv", "gemv", "gemm"));
}

TEST_F(Passes, MergesLookupsThatAreConcatenated) {
  const Value ids = input({batch, 3}, DType::i64);
  std::vector<Value> parts{input({batch, 8})};
  for (int i = 0; i < 3; ++i) parts.push_back(gather(weight({10, 8}), select(ids, 1, i)));
  const auto names = optimized({stack(parts, 1)});
  EXPECT_THAT(names, Contains("multi_gather").Times(1));
  EXPECT_THAT(result().operand(1).operand(0).origins(), Contains(HasSubstr("gather")).Times(3));
  EXPECT_THAT(result().origins(), testing::Not(Contains(HasSubstr("gather"))));
  EXPECT_THAT(names, testing::Not(Contains("gather")));
}

TEST_F(Passes, LeavesLookupsThatAreJoinedByRows) {
  const Value ids = input({batch}, DType::i64);
  EXPECT_THAT(optimized({concat({gather(weight({10, 8}), ids), gather(weight({10, 8}), ids)}, 0)}),
              ElementsAre("gather", "gather", "concat"));
}

TEST_F(Passes, LowPrecisionNarrowsOnlyWhatProductsRead) {
  const Value hidden = relu(linear(input({batch, 32}), weight({24, 32}), weight({24})));
  EXPECT_THAT(optimized({matmul(hidden, weight({24, 20}))}, DType::f16),
              ElementsAre("elementwise", "addmm", "gemm"));
  EXPECT_EQ(result().dtype(), DType::f32);
  EXPECT_EQ(result().operand(0).dtype(), DType::f16);
  EXPECT_EQ(result().operand(1).dtype(), DType::f16);
}

TEST_F(Passes, FullPrecisionWidensAHalfModel) {
  const Value hidden = relu(matmul(input({batch, 32}, DType::f16), weight({32, 24}, DType::f16)));
  EXPECT_THAT(
      optimized({cast(matmul(flatten(unsqueeze(hidden, 1), 1), weight({24, 20}, DType::f16)),
                      DType::f32)},
                DType::f32),
      ElementsAre("elementwise", "gemm", "gemm"));
  EXPECT_EQ(result().operand(0).dtype(), DType::f32);
}

TEST_F(Passes, LowPrecisionLeavesShortSums) {
  optimized({cos(matmul(input({batch, 1}), weight({1, 32}))),
             sin(matmul(input({batch, 8}), weight({8, 32})))},
            DType::bf16);
  for (const Value node : g.nodes()) EXPECT_EQ(node.dtype(), DType::f32);
}

TEST_F(Passes, LowPrecisionReachesIntoLoopsAndPastThem) {
  LoopBuilder loop(g, 3, {input({batch, 32})}, {});
  const Value last = loop.finish({tanh(matmul(loop.carried(0), weight({32, 32})))}, {}).front();
  g.output("y", matmul(last, weight({32, 16})));
  EXPECT_EQ(roundable_products(g).size(), 2);
}

TEST_F(Passes, LowPrecisionLeavesAngles) {
  const auto layer = [&](Value x) { return matmul(x, weight({x.size(1).value(), 24})); };
  const Value angles = layer(layer(input({batch, 16})) * 0.5), hidden = layer(input({batch, 16}));
  optimized({layer(concat({sin(angles), cos(angles + 1)}, 1)), hidden + sin(hidden),
             cos(layer(input({batch, 16})))},
            DType::f16);
  const std::set<int> angles_left = angle_nodes(g);
  std::vector<DType> factors;
  for (const Value node : g.nodes()) {
    if (!node.as<Gemm>()) continue;
    factors.push_back(node.operand(0).dtype());
    EXPECT_EQ(angles_left.contains(node.id()), factors.back() == DType::f32);
  }
  using enum DType;
  EXPECT_THAT(factors, ElementsAre(f32, f32, f16, f16, f32));
}

TEST_F(Passes, LowPrecisionLeavesWhatIsMadeFromPositions) {
  const Value given = cast(input({batch, 16}, DType::i64), DType::f32);
  const Value counted =
      cast(cumsum(cast(input({batch, 16}, DType::boolean), DType::i32), 1), DType::f32);
  const Value ramp = broadcast_to(unsqueeze(cast(iota(g, batch), DType::f32), 1), {batch, 16});
  const Value angles = matmul(given / 7, weight({16, 24}));
  const Value embedded = gather(weight({9, 16}), input({batch}, DType::i64));
  const std::vector<std::pair<Value, DType>> factors{
      {given * 2, DType::f32},
      {counted, DType::f32},
      {ramp + 0.5, DType::f32},
      {angles, DType::f32},
      {concat({input({batch, 16}), given}, 1), DType::f32},
      {minimum(given, 100), DType::f32},
      {sum(cast(input({batch, 16, 3}, DType::boolean), DType::f32), {2}), DType::f32},
      {sin(angles), DType::f16},
      {leaky_relu(angles), DType::f16},
      {angles * clamp(angles, 0, 6), DType::f16},
      {layer_norm(given), DType::f16},
      {input({batch, 16}) * given, DType::f16},
      {embedded * given, DType::f16},
      {cast(less(given, 1), DType::f32), DType::f16}};
  std::vector<Value> products;
  products.reserve(factors.size());
  for (const auto& [x, dtype] : factors)
    products.push_back(matmul(x, weight({x.size(1).value(), 20})));
  optimized(products, DType::f16);
  for (size_t i = 0; i < factors.size(); ++i)
    EXPECT_EQ(g.outputs()[i].value.operand(0).dtype(), factors[i].second) << i;
}

}  // namespace
}  // namespace ingot::test
