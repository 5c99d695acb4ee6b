// What kernels learn of an attention's scores, once the passes are done.
#include "ops/score_parts.h"

#include <cmath>

#include "tests/passes/fixture.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;

class PartsOfScores : public Passes {
 protected:
  /// Four queries attend to `seq` keys, which are 7.
  ScoreParts parts_for(const std::function<Value(Value)>& masked) {
    const Value scores = matmul(input({2, 4, 8}), input({2, 8, seq})) * 0.25;
    optimized({matmul(softmax(masked(scores)), input({2, seq, 8}))});
    return score_parts(find<Attention>());
  }

  /// The bound of each query.
  std::vector<int64_t> evaluated(const ScalarProgram& bound) {
    const Value attention = find<Attention>();
    std::vector<Value> operands = attention.operands();
    operands.erase(operands.begin(), operands.begin() + 2);
    operands.front() = g.constant(Tensor());
    const Value all = g.add(Elementwise{bound, {4, seq}}, operands);
    const std::string name = fmt::format("bound{}", g.outputs().size());
    g.output(name, select(all, -1, 0));
    NamedTensors zeros;
    for (const auto& [key, x] : g.inputs())
      zeros.emplace(key, Tensor(x.dtype(), evaluate(x.shape(), {{"seq", 7}})));
    return evaluate_reference(g, zeros).at(name).to_vector<int64_t>();
  }

  Dim seq = g.dim("seq");
  Value keys = iota(g, seq), queries = unsqueeze(iota(g, 4), 1);
};

TEST_F(PartsOfScores, ACausalMaskLeavesAScale) {
  const ScoreParts parts =
      parts_for([&](Value x) { return where(less_equal(keys, queries), x, -HUGE_VAL); });
  ASSERT_TRUE(parts.has_key_range());
  EXPECT_THAT(evaluated(parts.first_key), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(evaluated(parts.end_key), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(parts.scale, 0.25);
}

TEST_F(PartsOfScores, PaddingBesideItIsAStoredMask) {
  const ScoreParts parts = parts_for([&](Value x) {
    const Value is_padding = g.input("padding", {2, 1, seq}, DType::boolean);
    return x + where(logical_or(is_padding, greater(keys, queries)), -HUGE_VAL, 0.0);
  });
  EXPECT_EQ(parts.scale, std::nullopt);
  EXPECT_THAT(parts.mask, testing::Optional(testing::Field(&ScoreParts::Mask::scale, 0.25)));
}

TEST_F(PartsOfScores, ATriangleThatIsAddedLeavesAScale) {
  const ScoreParts parts = parts_for([&](Value x) {
    const Value triangle = where(less_equal(keys - queries, seq - 4), 1.0, 0.0);
    return x + where(equal(triangle, 0), -HUGE_VAL, 0.0);
  });
  ASSERT_TRUE(parts.has_key_range());
  EXPECT_THAT(evaluated(parts.end_key), ElementsAre(4, 5, 6, 7));
  EXPECT_EQ(parts.scale, 0.25);
}

TEST_F(PartsOfScores, AndOneThatIsFinite) {
  const ScoreParts parts =
      parts_for([&](Value x) { return x + where(greater(keys - queries, 0), -65504.0, 0.0); });
  ASSERT_TRUE(parts.has_key_range());
  EXPECT_THAT(evaluated(parts.end_key), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(parts.scale, 0.25);
}

TEST_F(PartsOfScores, AlsoInSixteenBits) {
  const auto half = [&](const Shape& shape) { return input(shape, DType::f16); };
  const Value lowest = g.constant(Tensor::of<float>({}, {-65504}).cast(DType::f16));
  const Value scores = matmul(half({4, 8}), half({8, seq})) + where(less(queries, keys), lowest, 0);
  optimized({matmul(softmax(scores), half({seq, 8}))}, DType::f16);
  EXPECT_TRUE(score_parts(find<Attention>()).has_key_range());
}

TEST_F(PartsOfScores, ButNotIfAQueryMayHaveNoKey) {
  EXPECT_FALSE(
      parts_for([&](Value x) { return where(less(keys, queries), x, -3e38); }).has_key_range());
}

TEST_F(PartsOfScores, NorIfItIsWeak) {
  EXPECT_FALSE(parts_for([&](Value x) {
                 return where(less_equal(keys, queries), x, -1e4);
               }).has_key_range());
}

TEST_F(PartsOfScores, AWindowHasTwoEnds) {
  const ScoreParts parts = parts_for([&](Value x) {
    const Value too_early = greater_equal(queries - 2, keys),
                too_late = greater(keys + 1, queries + 2);
    return where(logical_or(too_early, too_late), -HUGE_VAL, x + input({seq}));
  });
  ASSERT_TRUE(parts.has_key_range());
  EXPECT_THAT(evaluated(parts.first_key), ElementsAre(0, 0, 1, 2));
  EXPECT_THAT(evaluated(parts.end_key), ElementsAre(2, 3, 4, 5));
  EXPECT_THAT(parts.within.function_names(), ElementsAre("mul", "add"));
  EXPECT_EQ(parts.scale, std::nullopt);
}

TEST_F(PartsOfScores, StrictComparisonsAndHugeLimits) {
  const ScoreParts parts = parts_for([&](Value x) {
    return where(logical_and(less(queries, keys), less_equal(keys, INT64_MAX)), x, -HUGE_VAL);
  });
  ASSERT_TRUE(parts.has_key_range());
  EXPECT_THAT(evaluated(parts.first_key), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(evaluated(parts.end_key), ElementsAre(7, 7, 7, 7));
}

TEST_F(PartsOfScores, MayReadSixteenBitOperands) {
  const auto half = [&](const Shape& shape) { return input(shape, DType::f16); };
  const Value scores = matmul(half({4, 8}), half({8, seq})) * 0.25 + half({seq});
  optimized({matmul(softmax(scores), half({seq, 8}))}, DType::f16);
  EXPECT_THAT(score_parts(find<Attention>()).within.function_names(), ElementsAre("mul", "add"));
}

TEST_F(PartsOfScores, OtherMasksAreNoRange) {
  EXPECT_FALSE(parts_for([&](Value x) {
                 const Value causal = less_equal(keys, queries);
                 x = where(less(keys, queries + 3), x, -3e38);
                 x = where(less(keys * 2, queries + 9), x, -HUGE_VAL);
                 x = where(less(input({seq}, DType::i64), queries + 9), x, -HUGE_VAL);
                 return where(logical_or(causal, less(keys, 2)), x, -HUGE_VAL);
               }).has_key_range());
}

}  // namespace
}  // namespace ingot::test
