#include "passes/pattern.h"

#include <gtest/gtest.h>

#include "ops/builders.h"
#include "tests/support/tensors.h"

namespace ingot {
namespace {

class Patterns : public testing::Test {
 protected:
  Graph g;
  Value a = g.input("a", {4}), b = g.input("b", {4});
  pattern::Pattern x = pattern::Pattern::value(), y = pattern::Pattern::value();
};

TEST_F(Patterns, AProductMatchesInAnyOrderAndGrouping) {
  const auto formula = 0.25 * x * erf(y);
  for (const Value node : {a * 0.25 * erf(b), erf(b) * (a / 4), a * erf(b) / 4}) {
    const auto match = formula.claim(node);
    ASSERT_TRUE(match);
    EXPECT_EQ(match->value(x), a);
    EXPECT_EQ(match->value(y), b);
  }
  EXPECT_FALSE(formula.claim(a * 0.2500001 * erf(b)));
  EXPECT_FALSE(formula.claim(a / erf(b) * 0.25));
}

TEST_F(Patterns, APartThatStandsTwiceMatchesOneThing) {
  const auto formula = (x - sqrt(x)) | (x + 1);
  EXPECT_TRUE(formula.claim(a - sqrt(a)));
  EXPECT_TRUE(formula.claim(1 + b));
  EXPECT_FALSE(formula.claim(a - sqrt(b)));
  EXPECT_FALSE(formula.claim(sqrt(a) - a));
}

TEST_F(Patterns, OnlyAMatchFixesTheWeightsThatItRead) {
  const Value half = g.weight("half", floats({}, {0.5})),
              third = g.weight("third", floats({}, {0.3F}));
  const auto formula = 0.5 * erf(x);
  EXPECT_FALSE(formula.claim(erf(a) * third));
  EXPECT_FALSE(formula.claim(a * half));
  EXPECT_FALSE(g.weights().at("half").is_fixed);
  EXPECT_TRUE(formula.claim(erf(a) * half));
  EXPECT_TRUE(g.weights().at("half").is_fixed);
  EXPECT_FALSE(g.weights().at("third").is_fixed);
}

}  // namespace
}  // namespace ingot
