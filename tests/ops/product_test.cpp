#include "ops/product.h"

#include "tests/ops/fixture.h"

namespace ingot {
namespace {

using Products = OpTest;

TEST_F(Products, EveryLayoutGivesTheSameProduct) {
  const Value a = given({2, 3}, {1, 2, 3, 4, 5, 6}), a_turned = given({3, 2}, {1, 4, 2, 5, 3, 6});
  const Value b = given({3, 2}, {1, 0, -1, 2, 0, 3}), b_turned = given({2, 3}, {1, -1, 0, 0, 2, 3});
  const Tensor product = floats({2, 2}, {-1, 13, -1, 28});
  EXPECT_EQ(result_of(gemm(a, b)), product);
  EXPECT_EQ(result_of(gemm(a, b_turned, Layout::rcr)), product);
  EXPECT_EQ(result_of(gemm(a_turned, b, Layout::crr)), product);
  EXPECT_EQ(result_of(gemm(a_turned, b_turned, Layout::ccr)), product);
  EXPECT_EQ(result_of(gemm_rrr_small_nk(a, b)), product);
}

TEST_F(Products, BatchesBroadcastAndSizesMayBeZero) {
  EXPECT_EQ(result_of(gemm(given(counting({2, 1, 1, 2})), given(counting({3, 2, 1})))),
            floats({2, 3, 1, 1}, {1, 3, 5, 3, 13, 23}));
  EXPECT_EQ(result_of(gemm(given({2, 0}, {}), given({0, 1}, {}))), floats({2, 1}, {0, 0}));
  EXPECT_EQ(result_of(gemm(given({0, 2}, {}), given({2, 1}, {1, 2}))), floats({0, 1}, {}));
}

TEST_F(Products, MatmulTakesVectorsAndIntegers) {
  const Value v = given({2}, {1, 10}), m = given(counting({2, 2}));
  EXPECT_EQ(result_of(matmul(m, v)), floats({2}, {10, 32}));
  EXPECT_EQ(result_of(matmul(v, m)), floats({2}, {20, 31}));
  EXPECT_EQ(result_of(matmul(v, v)), floats({}, {101}));
  EXPECT_EQ(
      result_of(matmul(given(integers({1, 2}, {1LL << 60, 1})), given(integers({2, 1}, {2, 1})))),
      integers({1, 1}, {(1LL << 61) + 1}));
}

TEST_F(Products, NameTheirDims) {
  const Value folded = gemm(any({batch, seq, 8}), any({5, 8}), Layout::rcr);
  EXPECT_EQ(type_of(folded), "f32[batch, seq, 5]");
  EXPECT_EQ(dims_of(folded), "M=batch*seq N=5 K=8");
  const DimMap dims = folded.op().extract_dims(folded.operand_types());
  EXPECT_EQ(dims["M"].carriers.at(0).axes, (Axes{0, 1}));
  EXPECT_EQ(dims["K"].carriers.size(), 2);
  EXPECT_EQ(dims_of(gemm(any({batch, 1, 3, seq}), any({4, 3, 2}), Layout::crr)),
            "batch=4*batch M=seq N=2 K=3");
  EXPECT_EQ(dims_of(dot(any({seq}), any({seq}))), "K=seq");
}

TEST_F(Products, OfIntegersWrap) {
  const std::vector factors{Tensor::of<int32_t>({2, 1, 2}, {1, 2, 1 << 30, -3}),
                            Tensor::of<int32_t>({2, 2}, {4, 5, 6, 7})};
  EXPECT_EQ(PlainGemm{}.evaluate({factors, {}}),
            Tensor::of<int32_t>({2, 1, 2}, {16, 19, -18, (1 << 30) - 21}));
  EXPECT_TRUE(matmul(any({9, 9}, DType::i64), any({9, 9}, DType::i64)).as<PlainGemm>());
  EXPECT_REFUSED(matmul(any({9, 9}, DType::i64), any({9, 9}, DType::i32)), "differ in type");
}

TEST_F(Products, SayWhyOperandsDoNotFit) {
  EXPECT_REFUSED(gemm(any({batch, 32}), any({24, 16})),
                 "gemm: inner dimensions differ: A is [batch, 32], B is [24, 16]");
  EXPECT_REFUSED(gemm(any({2, 3}), any({3, 2}), Layout::rcr), "B is [3, 2] transposed");
  EXPECT_REFUSED(gemm(any({3}), any({3, 2})), "two dimensions or more");
  EXPECT_REFUSED(gemm(any({2, 1, 1}), any({3, 1, 1})),
                 "batch dimensions of A and B do not broadcast");
  EXPECT_REFUSED(gemm(any({1, 1}), any({1, 1}, DType::f16)), "differ in type");
  EXPECT_REFUSED(gemm(any({1, 1}, DType::i32), any({1, 1}, DType::i32)), "takes floats");
  EXPECT_REFUSED(matmul(any({}), any({1})), "no scalars");
  EXPECT_REFUSED(dot(any({3}), any({4})), "the lengths differ: [3] and [4]");
  EXPECT_REFUSED(dot(any({1, 3}), any({3})), "takes 1-D tensors");
  EXPECT_REFUSED(addmm(any({3}), any({2, 4}), any({4, 2})),
                 "the bias does not broadcast: [3] to [2, 2]");
  EXPECT_REFUSED(addmm(any({2}, DType::i32), any({2, 4}), any({4, 2})), "the bias must be f32");
  EXPECT_TRUE(symbolic.checks().empty());
  gemm(any({2, seq}), any({8, 2}));
  EXPECT_EQ(symbolic.checks().size(), 1);
}

TEST_F(Products, SpecialisedOpsStateTheirLimits) {
  EXPECT_TRUE(GemmRrrSmallNk::is_valid_shape({batch, seq, 16}, {16, 8}));
  EXPECT_EQ(GemmRrrSmallNk::is_valid_shape({1, 17}, {17, 8}).reason(),
            "K is 17, above the limit of 16");
  EXPECT_EQ(GemmRrrSmallNk::is_valid_shape({1, 16}, {16, 9}).reason(),
            "N is 9, above the limit of 8");
  EXPECT_REFUSED(gemm_rrr_small_nk(any({1, 2}), any({2, seq})), "B must be 2-D and static");
  EXPECT_REFUSED(gemm_rrr_small_nk(any({1, 2}), any({1, 2, 2})), "B must be 2-D and static");
  EXPECT_EQ(type_of(symbolic.add(Gemv{}, {any({batch, 4}), any({4, 1})})), "f32[batch, 1]");
  EXPECT_REFUSED(symbolic.add(Gemv{}, {any({batch, 4}), any({4, 2})}), "neither M nor N is 1");
}

TEST_F(Products, AddmmScalesAndBroadcastsItsBias) {
  const Value a = given({2, 1}, {1, 2}), b = given({1, 2}, {3, 4});
  EXPECT_EQ(result_of(addmm(given({2}, {10, 20}), a, b)), floats({2, 2}, {13, 24, 16, 28}));
  EXPECT_EQ(result_of(addmm(given({2, 1}, {10, 20}), a, b, -1, 2)),
            floats({2, 2}, {-4, -2, -8, -4}));
  EXPECT_EQ(result_of(addmm(given({}, {nan_f32}), a, b, 0)), floats({2, 2}, {3, 4, 6, 8}));
  EXPECT_EQ(result_of(linear(b, b, given({1}, {1}))), floats({1, 1}, {26}));
}

TEST_F(Products, DotKeepsSmallTerms) {
  EXPECT_EQ(result_of(dot(given({3}, {1e8, 1, -1e8}), given({3}, {1, 1, 1}))), floats({}, {1}));
  EXPECT_EQ(result_of(dot(given({0}, {}), given({0}, {}))), floats({}, {0}));
}

TEST_F(Products, AttentionHidesOnlyTheNanOfAQueryWithoutKeys) {
  const Value q = given({3, 1}, {nan_f32, 1, 1}), kv = given({1, 1}, {5});
  EXPECT_THAT(result_of(attention(q, kv, kv)), IsNear(floats({3, 1}, {nan_f32, 5, 5}), 0));
  EXPECT_THAT(result_of(attention(q, kv, kv, {.mask = given({3, 1}, {0, -inf_f32, 0})})),
              IsNear(floats({3, 1}, {nan_f32, 0, 5}), 0));
}

TEST_F(Products, EpilogueRunsAfterTheBias) {
  ScalarBuilder builder;
  const Register accumulator = builder.input(DType::f32), limit = builder.input(DType::f32);
  const Addmm op{Layout::rrr, 2, 1, builder.finish(builder.call(Fn::less, {accumulator, limit}))};
  const Value a = given({2, 1}, {1, 2}), b = given({1, 1}, {3}), bias = given({1}, {-4});
  const Value node = a.graph().add(op, {a, b, bias, given({2, 1}, {3, 8})});
  EXPECT_EQ(result_of(node), integers({2, 1}, {1, 0}).cast(DType::boolean));
  EXPECT_REFUSED(a.graph().add(op, {a, b, bias, given({2}, {3, 8})}), "an operand of the epilogue");

  const Product product = as_product(node).value_or(Product{});
  EXPECT_EQ(to_string(product.epilogue), "less(add(mul(x0, 2:f32), x1), x2)");
  EXPECT_EQ(product.operands(), node.operands());
  EXPECT_FALSE(as_product(a));
}

}  // namespace
}  // namespace ingot
