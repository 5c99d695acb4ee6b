// The error bounds that backends/cpu/kernels/math.h states.
#include <bit>
#include <cmath>
#include <numbers>

#include "tests/support/cases.h"

namespace ingot::test {
namespace {

struct Bound {
  Fn fn;
  double ulps;
  double absolute = 0;  ///< Times min(|x|, 1).
};

constexpr std::array bounds{Bound{Fn::exp, 2},     Bound{Fn::expm1, 3}, Bound{Fn::tanh, 4},
                            Bound{Fn::sigmoid, 4}, Bound{Fn::erf, 3},   Bound{Fn::gelu, 2, 4e-7},
                            Bound{Fn::log, 3},     Bound{Fn::log1p, 4}, Bound{Fn::sin, 2},
                            Bound{Fn::cos, 2}};

class Maths : public OnEachTarget {
 protected:
  void SetUp() override {
    if (const std::string reason = missing_toolchain(target); !reason.empty())
      GTEST_SKIP() << reason;
  }

  const std::string target = runnable(GetParam());
};
INGOT_ON_TARGETS(Maths, INGOT_CPU_TARGETS);

TEST_P(Maths, StaysWithinItsBoundOverAllFloats) {
  INGOT_LONG_TEST_IF(!is_at_hand(GetParam()));
  std::vector<float> xs;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 2039)
    xs.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  // Where a sine or a cosine nearly vanishes, all of the argument cancels.
  for (int quarter = 1; quarter < 700'000; ++quarter)
    xs.push_back(static_cast<float>(quarter * (std::numbers::pi / 2)));
  xs.insert(xs.end(),
            {INFINITY, -INFINITY, 0x1p31F, -0x1p31F, 0x3p31F, 0x5p31F, 0x1p63F, -0x1p63F});
  Graph g;
  const Value x = g.input("x", {xs.size()});
  for (const Bound& bound : bounds)
    g.output(std::string(describe(bound.fn).name), elementwise(bound.fn, {x}));
  g.output("whole", cast(x, DType::i64));
  const TemporaryFolder folder;
  const NamedTensors results = compile(g, {.target = target, .output = folder.path() / "maths"})
                                   .load()
                                   .run({{"x", Tensor::of({std::ssize(xs)}, xs)}});

  EXPECT_TRUE(results.at("whole") == Tensor::of({std::ssize(xs)}, xs).cast(DType::i64));
  for (const auto& [fn, ulps, absolute] : bounds) {
    const ScalarFunction& function = describe(fn);
    const std::span<const float> got = results.at(std::string(function.name)).values<float>();
    double worst = 0, worst_x = 0;
    for (size_t i = 0; i < xs.size(); ++i) {
      const double want = function.real(xs[i], 0);
      const auto rounded = static_cast<float>(want);
      if (got[i] == rounded || (std::isnan(got[i]) && std::isnan(want))) continue;
      const double share =
          std::abs(got[i] - want) /
          (ulps * 0x1p-23 * std::abs(want) + absolute * std::min(std::abs(xs[i]), 1.0F) + 1e-38);
      if (share <= worst) continue;
      worst = std::isnan(share) ? INFINITY : share;
      worst_x = xs[i];
    }
    EXPECT_LE(worst, 1) << function.name << " at " << worst_x;
  }
}

TEST_P(Maths, AttentionsWeightsStayWithinTheirBound) {
  INGOT_LONG_TEST_IF(!is_at_hand(GetParam()));
  constexpr int64_t count = 100'000;
  std::vector<float> xs(count);
  for (int64_t i = 0; i < count; ++i) xs[i] = static_cast<float>(-i) / 1000;
  Graph g;
  const Value zero_and_one = g.constant(Tensor::of({2, 1}, std::vector{0.0F, 1.0F}));
  g.output("y",
           attention(g.input("x", {count, 1}), zero_and_one, zero_and_one));  // e^x / (1 + e^x)
  const TemporaryFolder folder;
  const Tensor y = compile(g, {.target = target, .output = folder.path() / "weights"})
                       .load()
                       .run({{"x", Tensor::of({count, 1}, xs)}})
                       .at("y");

  for (int64_t i = 0; i < count; ++i) {
    const double x = xs[i], want = 1 / (1 + std::exp(-x));
    constexpr double ulps = 3 + 2;  // The power's, and those of the division.
    ASSERT_NEAR(y.values<float>()[i], want, (ulps * 0x1p-23 - 8e-8 * x) * want + 1e-38) << x;
  }
}

}  // namespace
}  // namespace ingot::test
