// The passes that find the parts of a transformer, and the near misses that they must leave.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "plan/planner.h"
#include "tests/passes/fixture.h"

namespace ingot::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

class Transformer : public Passes {
 protected:
  Value heads(int64_t count = 4) { return input({batch, count, seq, 8}); }
  Value projection(Value x, int64_t n) {
    return matmul(x, weight({x.size(-1).value(), n})) + weight({n});
  }
  Value split_heads(Value x) { return permute(reshape(x, {batch, seq, 4, 8}), {0, 2, 1, 3}); }
  Value products() { return matmul(heads(), transpose(heads())); }
  Value layer(Value x) {
    const Value mixed =
        attention(split_heads(projection(x, 32)), split_heads(matmul(x, weight({32, 32}))),
                  split_heads(projection(x, 32)), {.causal = true});
    x = layer_norm(projection(flatten(permute(mixed, {0, 2, 1, 3}), 2), 32) + x, weight({32}),
                   weight({32}));
    return projection(gelu(projection(x, 48)), 32) + x;
  }
  std::vector<std::string> steps() const {
    std::vector<std::string> names;
    for (const Step& step : make_plan(g).steps) names.push_back(step.operations.front());
    return names;
  }

  Dim seq = g.dim("seq");
};

TEST_F(Transformer, ALayerTakesNoCopy) {
  optimized({layer(input({batch, seq, 32}))});
  EXPECT_THAT(steps(),
              ElementsAre("addmm", "iota", "attention", "addmm", "layer_norm", "addmm", "addmm"));
  EXPECT_EQ(find<Addmm>().size(-1), 96);
}

TEST_F(Transformer, AttentionIsFoundInEachSpelling) {
  const Value regrouped =
      reshape(transpose(reshape(heads(), {batch * 4, seq, 8})), {batch, 4, 8, seq});
  const Value split_scale =
      softmax(matmul(heads() * 0.5, regrouped * 0.7) + input({batch, 1, 1, seq}));
  const Value flat = matmul(flatten(heads(), 0, 1) / 3, transpose(flatten(heads(), 0, 1)));
  const Value masked_apart =
      reshape(reshape(flat, {batch, 4, seq, seq}) + input({batch, 1, seq, seq}), flat.shape());
  const Value capped =
      tanh(matmul(heads(), permute(input({batch, seq, 4, 8}), {0, 2, 3, 1})) / 5) * 5;
  const Value guarded =
      softmax(where(greater(input({batch, 1, seq, 1}), 0), products(), -HUGE_VAL));
  EXPECT_THAT(
      kernels({matmul(split_scale, heads()), matmul(softmax(masked_apart), flatten(heads(), 0, 1)),
               matmul(softmax(capped), heads()),
               matmul(where(is_nan(guarded), 0, guarded), heads())}),
      ElementsAre("attention", "attention", "attention", "elementwise", "attention"));
}

TEST_F(Transformer, ARowWithNoKeyKeepsTheGraphsMeaning) {
  const Value mask = greater(input({batch, 1, seq, 1}), 0);
  const auto with_filler = [&](double filler) {
    return matmul(softmax(where(mask, products(), filler)), heads());
  };
  EXPECT_THAT(kernels({with_filler(-HUGE_VAL), with_filler(-3e38)}),
              ElementsAre("elementwise", "attention", "attention"));
}

TEST_F(Transformer, NearMissesOfAttentionStayApart) {
  const Value shown = softmax(products()), scores = products(), ones = softmax(products());
  EXPECT_THAT(
      kernels({shown, matmul(shown, heads()), scores, matmul(softmax(scores), heads()),
               matmul(softmax(products(), -2), heads()), matmul(log_softmax(products()), heads()),
               matmul(transpose(softmax(products())), heads()),
               matmul(where(is_nan(ones), 1, ones), heads()),
               matmul(softmax(products()), input({batch, 4, seq, 257}))}),
      Not(Contains("attention")));
}

TEST_F(Transformer, AScalePerChannelStaysWithTheQueries) {
  EXPECT_THAT(
      kernels({matmul(softmax(matmul(heads() * weight({8}), transpose(heads()))), heads())}),
      ElementsAre("elementwise", "attention"));
}

TEST_F(Transformer, AnExtremeScaleStaysWithTheQueries) {
  EXPECT_THAT(kernels({matmul(softmax(matmul(heads() * 1e-20, transpose(heads()))), heads())}),
              ElementsAre("elementwise", "attention"));
}

TEST_F(Transformer, AttentionKeepsTheRoundingsThatAModelAsksFor) {
  const auto rounded = [](Value x) { return cast(cast(x, DType::bf16), DType::f32); };
  EXPECT_THAT(kernels({matmul(softmax(rounded(products())), heads()),
                       matmul(rounded(softmax(products())), heads())}),
              ElementsAre("attention", "gemm", "softmax", "gemm"));
}

TEST_F(Transformer, OneHeadMayBeRegroupedAroundItsMask) {
  const Value flat = matmul(input({1, seq, 8}), input({1, 8, seq}));
  const Value masked = reshape(flat, {1, 1, seq, seq}) + input({1, 1, seq, seq});
  EXPECT_THAT(kernels({matmul(softmax(reshape(masked, flat.shape())), input({1, seq, 8}))}),
              ElementsAre("attention"));
}

TEST_F(Transformer, AConcatBuildsOnThatOfItsFirstParts) {
  const Value a = exp(input({2, 3})), b = tanh(input({2, 3}));
  const Value c = sigmoid(concat({a, b}, 1));
  optimized({concat({a, b, c}, 1)});
  EXPECT_THAT(steps(), Not(Contains("copy")));
}

TEST_F(Transformer, AScaleFromDataStaysWithTheQueries) {
  EXPECT_THAT(kernels({matmul(softmax(matmul(heads() * input({}), transpose(heads()))), heads())}),
              ElementsAre("elementwise", "attention"));
}

TEST_F(Transformer, AMaskMayBeReadInTwoGroupings) {
  const Value mask = input({2, 1, 4, 4}),
              scores = matmul(input({2, 2, 3, 4, 8}), input({2, 2, 3, 8, 4}));
  EXPECT_THAT(kernels({matmul(softmax(reshape(scores + mask, {3, 2, 2, 4, 4}) * mask),
                              input({3, 2, 2, 4, 8}))}),
              ElementsAre("attention"));
}

TEST_F(Transformer, AMaskMayNameTheKeysOtherwise) {
  const Dim total = g.dim("total");
  const Value mask = input({batch, 1, 1, total});
  const Value one_key = matmul(heads(), input({batch, 4, 8, 1}));
  optimized({matmul(softmax(products() + mask), heads()),
             matmul(softmax(one_key + mask), input({batch, 4, total, 8}))});
  EXPECT_THAT(steps(), ElementsAre("attention", testing::_, testing::_, "softmax", "gemm"));
}

TEST_F(Transformer, GroupedKeysAreReadInPlace) {
  optimized({attention(heads(6), heads(2), heads(2))});
  EXPECT_THAT(steps(), ElementsAre("attention"));
}

TEST_F(Transformer, AMaskedAttentionZeroesItsRowsInTheEpilogue) {
  const Value mask = input({batch, 1, 1, seq});
  EXPECT_THAT(kernels({attention(heads(6), heads(2), heads(2), {.mask = mask})}),
              ElementsAre("reduce", "attention"));
}

TEST_F(Transformer, AMaskOfRowsAndColumnsIsNeverStored) {
  const Value positions = iota(g, seq), padding = greater(input({batch, 1, 1, seq}), 0);
  const Value allowed = logical_and(less_equal(positions, unsqueeze(positions, 1)),
                                    broadcast_to(padding, {batch, 1, seq, seq}));
  const Value scores = matmul(heads(), transpose(heads())) + where(allowed, 0.0, -1e4);
  optimized({matmul(softmax(scores), heads())});
  for (const Value node : g.nodes())
    EXPECT_LT(std::ranges::count(node.shape(), seq), 2) << to_string(g);
}

TEST_F(Transformer, ACountTakesNoEpilogueThatOutgrowsIt) {
  EXPECT_THAT(kernels({iota(g, seq) + input({batch, seq}, DType::i64)}),
              ElementsAre("iota", "elementwise"));
}

TEST_F(Transformer, SixteenBitAttentionKeepsItsScoresInF32) {
  optimized(
      {attention(heads(), heads(), heads(), {.mask = where(greater(input({seq}), 0), 0.0, -3e38)})},
      DType::f16);
  EXPECT_EQ(find<Attention>().operand(2).dtype(), DType::f16);
  EXPECT_EQ(find<Attention>().as<Attention>()->scores.result_type(), DType::f32);
}

TEST_F(Transformer, NormsAreFoundInTheirParts) {
  const Value x = input({batch, 3, 10}), centred = x - mean(x, {1, 2}, true),
              y = input({batch, 10});
  EXPECT_THAT(kernels({centred / sqrt(mean(pow(centred, 2), {1, 2}, true) + 1e-3) * weight({3, 10}),
                       (1 / sqrt(0.5 + mean(y * y, {-1}, true))) * y}),
              ElementsAre("norm", "norm"));
  EXPECT_EQ(find<Norm>().as<Norm>()->kind, Norm::Kind::layer);
}

TEST_F(Transformer, NearMissesOfNormsStayApart) {
  const Value x = input({6, 6}), y = input({6, 6});
  EXPECT_THAT(
      kernels({x / sqrt(mean(x * x, {0}, true) + 1), x / sqrt(mean(x * x, {1}) + 1),
               x / sqrt(sum(x * x, {1}, true) + 1), y / sqrt(mean(x * x, {1}, true) + 1),
               x / (sqrt(mean(x * x, {1}, true)) + 1), x * (2 / sqrt(mean(x * x, {1}, true) + 1))}),
      Not(Contains("norm")));
}

TEST_F(Transformer, AMeanOverOtherAxesMakesNoLayerNorm) {
  const Value x = input({6, 6}), centred = x - mean(x, {0}, true);
  optimized({centred / sqrt(mean(centred * centred, {1}, true) + 1)});
  EXPECT_EQ(find<Norm>().as<Norm>()->kind, Norm::Kind::rms);
}

TEST_F(Transformer, GeluIsFoundByItsConstants) {
  const auto programs = [&](const std::vector<Value>& outputs) {
    optimized(outputs);
    std::vector<bool> is_gelu;
    for (const auto& [name, value] : g.outputs())
      is_gelu.push_back(value.as<Elementwise>()->program.is_call(Fn::gelu));
    return is_gelu;
  };
  const Value x = input({9}), y = input({9}), z = input({9});
  const double root = std::numbers::sqrt2;
  EXPECT_THAT(programs({x * (erf(x / root) + 1) * 0.5, (0.5 * y) * (1 + erf(y * (1 / root))),
                        z * (erf(z / 1.41) + 1) * 0.5, z * (erf(z / root) + 1) * 0.6,
                        z * (erf(z / root) + 2) * 0.5, x * (erf(z / root) + 1) * 0.5}),
              ElementsAre(true, true, false, false, false, false));
}

TEST_F(Transformer, ProductsWithEpiloguesOfTheirOwnAreNotMerged) {
  const Value x = input({batch, 32});
  EXPECT_THAT(kernels({silu(projection(x, 48)) * projection(x, 48)}),
              ElementsAre("addmm", "addmm"));
}

TEST_F(Transformer, EmbeddingsAreSummedInOneKernel) {
  const Value words = gather(weight({9, 16}), input({batch, seq}, DType::i64));
  EXPECT_THAT(
      kernels({words * 2 + input({16}) + gather(weight({5, 16}), input({seq}, DType::i32))}),
      ElementsAre("lookup"));
}

TEST_F(Transformer, RowsThatNobodyReadsAreNotComputed) {
  optimized({select(layer(input({batch, seq, 32})), 1, -1),
             gather(layer(input({batch, seq, 32})), input({2}, DType::i64), 1)});
  for (const Value node : g.nodes()) {
    if (node.as<Attention>() || node.as<Norm>() || (node.as<Addmm>() && node.size(-1) != 64)) {
      EXPECT_EQ(std::ranges::count(node.shape(), seq), 0) << to_string(g);
    }
  }
}

TEST_F(Transformer, SlicesStopWhereRowsMixOrAreShared) {
  const Value shared = projection(input({batch, seq, 32}), 20);
  optimized({select(softmax(input({batch, 9})), 1, 2), select(layer_norm(input({batch, 9})), 1, 2),
             select(shared, 1, 0), select(shared, 1, 1),
             select(matmul(transpose(input({6, 6})), weight({6, 20})), 0, 1),
             select(reshape(exp(input({4, 6})), {6, 4}), 0, 1)});
  EXPECT_EQ(find<Addmm>().shape(), (Shape{batch, seq, 20}));
}

}  // namespace
}  // namespace ingot::test
