#include "graph/dim.h"

#include <random>

#include "graph/dim_parts.h"
#include "graph/dim_shorten.h"
#include "graph/dim_terms.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

const Dim batch = Dim::symbol("batch"), seq = Dim::symbol("seq", {1, 512});

TEST(Dim, EqualFormulasCompareEqual) {
  EXPECT_EQ((batch + 1) * (batch - 1), batch * batch - 1);
  EXPECT_EQ(batch * seq - seq * batch, 0);
  EXPECT_NE(batch, seq);
  EXPECT_EQ(to_string(2 * seq * batch - seq + 3), "2*batch*seq - seq + 3");
}

TEST(Dim, ListsPrintWithoutQuotes) {
  EXPECT_EQ(fmt::format("{}", std::vector<Dim>{batch, 64}), "[batch, 64]");
}

TEST(Dim, DividesExactly) {
  EXPECT_EQ(exact_div(batch * seq * 384, batch * 12), seq * 32);
  EXPECT_EQ(exact_div(batch * seq + batch, seq + 1), batch);
  EXPECT_FALSE(exact_div(batch * 3, 2));
  EXPECT_FALSE(exact_div(batch, seq));
}

TEST(Dim, FloorDivisionSimplifies) {
  EXPECT_EQ(floor_div(batch * 8 + 3, 4), batch * 2);
  EXPECT_EQ(floor_div(floor_div(batch, 2), 3), floor_div(batch, 6));
  EXPECT_EQ(floor_div(seq - 1, 512), 0);
  EXPECT_EQ(floor_div(Dim(-7), 2), -4);
  EXPECT_EQ(-floor_div(-batch, 4), ceil_div(batch, 4));
  EXPECT_EQ(ceil_div(max(batch - 1, 0), 2), floor_div(batch, 2));
}

TEST(Dim, SumsThatCompleteEachOtherShorten) {
  EXPECT_EQ(shortened(min(batch, 2) + max(batch - 2, 0)), batch);
  EXPECT_EQ(shortened(batch - max(batch - 2, 0)), min(batch, 2));
  EXPECT_EQ(shortened(batch - floor_div(batch, 2)), ceil_div(batch, 2));
  EXPECT_EQ(shortened(min(batch, 2) + max(batch - 3, 0)), min(batch, 2) + max(batch - 3, 0));
}

TEST(Dim, AFormulaThatDoublesInEachStepStaysShort) {
  Dim dim = batch;
  int64_t value = 1000;
  for (int step = 0; step < 100; ++step) {
    dim = floor_div(dim + 1, 3) + floor_div(2 * dim + 5, 7) + seq;
    value = (value + 1) / 3 + (2 * value + 5) / 7 + 9;
  }
  EXPECT_EQ(dim.evaluate({{"batch", 1000}, {"seq", 9}}), value);
  EXPECT_EQ(dim.symbols(), (std::set<std::string>{"batch", "seq"}));
  EXPECT_LT(to_string(dim).size(), 1000);
  EXPECT_FALSE(written_out(dim));
}

TEST(Dim, RangesDecideComparisons) {
  EXPECT_EQ(min(seq, 512), seq);
  EXPECT_EQ(max(seq, 1), seq);
  EXPECT_TRUE(provably_le(min(batch, 3), batch));
  EXPECT_TRUE(provably_le(floor_div(batch, 2), batch));
  EXPECT_FALSE(provably_le(batch, seq));
  EXPECT_EQ(Dim::symbol("fixed", {7, 7}), 7);
}

TEST(Dim, BroadcastAbsorbsItsParts) {
  const Dim both = broadcast_dim(batch, seq);
  EXPECT_EQ(broadcast_dim(both, seq), both);
  EXPECT_EQ(broadcast_dim(seq, seq * min(seq, 1)), seq);
  EXPECT_EQ(both.evaluate({{"batch", 1}, {"seq", 5}}), 5);
  EXPECT_EQ(both.evaluate({{"batch", 0}, {"seq", 1}}), 0);
}

TEST(Dim, OverflowThrows) {
  EXPECT_REFUSED(Dim(max_size) * max_size, "overflows");
  EXPECT_REFUSED((batch * batch).evaluate({{"batch", max_size}}), "overflows");
}

TEST(Dim, ParsesWhatItPrints) {
  const auto find = [](const std::string& name) { return Dim::symbol(name); };
  const Dim dim = min(Dim::symbol("odd `name`"), 3) * batch - floor_div(batch + 1, 2);
  EXPECT_EQ(parse_dim(to_string(dim), find), dim);
  EXPECT_EQ(parse_dim("(batch + 2) * 4 / 2", find), 2 * batch + 4);
  EXPECT_REFUSED(parse_dim("batch +", find), "at character 8");
  EXPECT_REFUSED(parse_dim(std::string(100'000, '('), find), "a shorter formula");
}

struct Formula {
  Dim dim;
  int64_t value;
};

Formula random_formula(std::mt19937& random, const Sizes& sizes, int depth) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  if (depth == 0) {
    const int number = below(13) - 4;
    const std::vector<Formula> leaves{
        {batch, sizes.at("batch")}, {seq, sizes.at("seq")}, {number, number}};
    return leaves[below(3)];
  }
  const Formula a = random_formula(random, sizes, depth - 1),
                b = random_formula(random, sizes, below(depth));
  const int divisor = below(6) + 1;
  switch (below(6)) {
    case 0: return {a.dim + b.dim, a.value + b.value};
    case 1: return {a.dim - b.dim, a.value - b.value};
    case 2: return {a.dim * b.dim, a.value * b.value};
    case 3: return {min(a.dim, b.dim), std::min(a.value, b.value)};
    case 4: return {max(a.dim, b.dim), std::max(a.value, b.value)};
    default: return {floor_div(a.dim, divisor), floor_quotient(a.value, divisor)};
  }
}

TEST(Dim, SimplificationKeepsTheValue) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const Sizes sizes{{"batch", random() % 9}, {"seq", random() % 9 + 1}};
    const auto [dim, value] = random_formula(random, sizes, 4);
    ASSERT_EQ(dim.evaluate(sizes), value) << to_string(dim);
    ASSERT_EQ(shortened(dim).evaluate(sizes), value) << to_string(dim);
    ASSERT_LE(dim.range().min, value) << to_string(dim);
    ASSERT_GE(dim.range().max, value) << to_string(dim);
  }
}

}  // namespace
}  // namespace ingot
