// The sizes that slices, pads and concats leave after many layers.
#include <random>

#include "graph/dim_parts.h"
#include "ops/ops.h"
#include "tests/support/tensors.h"

namespace ingot {
namespace {

Value from(Value x, const Dim& start, int64_t step = 1) {
  return slice(x, 0, start, INT64_MAX, step);
}
Value up_to(Value x, const Dim& end) { return slice(x, 0, 0, end); }
Value rolled(Value x, const Dim& cut) { return concat({from(x, cut), up_to(x, cut)}, 0); }
Dim remainder_of(const Dim& a, const Dim& b) { return a - floor_div(a, b) * b; }

TEST(SizeFormulas, SlicesThatPartitionAnAxisAddUpToIt) {
  Graph g;
  const Value input = g.input("x", {g.dim("n")});
  for (const Value x : {input, from(input, 3), up_to(input, 512), from(input, 0, 2)}) {
    const Dim& n = x.size(0);
    for (const Dim& cut : {Dim(3), Dim(-3), floor_div(n, 2), g.dim("other")})
      EXPECT_EQ(to_string(rolled(x, cut).size(0)), to_string(n)) << to_string(cut);
    EXPECT_EQ(to_string(concat({up_to(x, 2), slice(x, 0, 2, 5), from(x, 5)}, 0).size(0)),
              to_string(n));
  }
  const Dim& n = input.size(0);
  EXPECT_EQ(rolled(input, remainder_of(-2, n)).size(0), n);
  EXPECT_EQ(concat({from(input, 0, 3), from(input, 1, 3), from(input, 2, 3)}, 0).size(0), n);
}

TEST(SizeFormulas, AChainOfCropsIsASubtraction) {
  Graph g;
  const Dim n = g.dim("n");
  Value inner = g.input("x", {n}), last = inner;
  for (int layer = 0; layer < 100; ++layer) {
    inner = up_to(slice(inner, 0, 1, inner.size(0) - 1), -1);
    last = from(last, layer - 200);
  }
  EXPECT_EQ(inner.size(0), max(n - 300, 0));
  EXPECT_EQ(last.size(0), min(n, 101));
}

TEST(SizeFormulas, SlicesThatOverlapOnlyOnShortAxesStayShort) {
  Graph g;
  Value x = g.input("x", {g.dim("n")});
  for (int layer = 0; layer < 20; ++layer)
    x = concat({from(x, -2), slice(x, 0, 2, -2), up_to(x, 2)}, 0);
  EXPECT_LT(written_out(x.size(0)).value_or(std::string(100, ' ')).size(), 80);
  for (const int64_t n : {0, 1, 3, 4, 50})
    EXPECT_EQ(x.size(0).evaluate({{"n", n}}), n == 0 ? 0 : std::max<int64_t>(n, 4));
}

TEST(SizeFormulas, AnyChainHasTheSizeThatItsSlicesCount) {
  std::mt19937 random(1);
  const auto position = [&] { return static_cast<int64_t>(random() % 13) - 6; };
  for (int round = 0; round < 40; ++round) {
    Graph g;
    const Extents lengths{0, 1, 2, 5, 8, 23};
    std::vector<Value> chains{g.input("x", {g.dim("n")})};
    for (const int64_t n : lengths) chains.push_back(g.input(std::to_string(n), {n}));
    for (int layer = 0; layer < 3; ++layer) {
      const int64_t a = position(), b = position(), c = position(),
                    step = static_cast<int64_t>(random() % 3) + 1;
      for (Value& x : chains)
        x = concat({from(x, a, step), slice(x, 0, b, c, layer == 2 ? -1 : 1), up_to(x, a)}, 0);
    }
    for (size_t i = 0; i < lengths.size(); ++i) {
      ASSERT_EQ(chains[0].size(0).evaluate({{"n", lengths[i]}}), chains[i + 1].size(0).value())
          << to_string(chains[0].size(0));
    }
  }
}

}  // namespace
}  // namespace ingot
