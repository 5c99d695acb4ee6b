#include "profiler/sample_sizes.h"

#include <gmock/gmock.h>

#include "profiler/tuning/search.h"

namespace ingot {
namespace {

/// Of a model with one input, whose leading axis is static.
Sizes sizes_for(const Shape& shape, const std::vector<std::vector<Comparison>>& checks,
                const Sizes& given = {}) {
  Manifest manifest;
  manifest.inputs.push_back({{"x", {DType::f32, joined(Shape{1}, shape)}}, std::nullopt});
  for (const Dim& dim : shape) manifest.dims[to_string(dim, std::identity())] = dim.range();
  for (const auto& any_of : checks) manifest.checks.push_back({any_of, ""});
  return complete_sizes(manifest, given);
}

const Dim past = Dim::symbol("past"), fresh = Dim::symbol("new");

TEST(SampleSizes, FollowTheFormulaInAName) {
  for (const auto& [name, size] : Sizes{{"past + new", 21},
                                        {"past + 1", 6},
                                        {"2*new", 32},
                                        {"new//8", 2},
                                        {"floor(past/2) + 1", 3},
                                        {"batch-size", 16}})
    EXPECT_EQ(sizes_for({Dim::symbol(name), past, fresh}, {}, {{"past", 5}}).at(name), size);
  EXPECT_EQ(sizes_for({Dim::symbol("new//32"), fresh}, {}), (Sizes{{"new", 32}, {"new//32", 1}}));
}

TEST(SampleSizes, AGivenSumDecidesItsParts) {
  const Sizes sizes =
      sizes_for({fresh, Dim::symbol("past + new"), past}, {}, {{"past + new", 700}});
  EXPECT_EQ(sizes.at("past") + sizes.at("new"), 700);
}

TEST(SampleSizes, TheModelOverrulesAName) {
  const Dim mask = Dim::symbol("past + 2");
  const Sizes sizes =
      sizes_for({fresh, mask, past}, {{equals(mask, 1), equals(mask, past + fresh)}});
  EXPECT_EQ(sizes, (Sizes{{"new", 16}, {"past", 16}, {"past + 2", 32}}));
}

TEST(SampleSizes, AMaskNamedForOneTokenFitsAnyNumber) {
  const Shape shape{fresh, Dim::symbol("past + 1"), past};
  EXPECT_EQ(sizes_for(shape, {}), (Sizes{{"new", 1}, {"past", 16}, {"past + 1", 17}}));
  EXPECT_EQ(sizes_for(shape, {}, {{"new", 8}}).at("past + 1"), 24);
}

TEST(SampleSizes, OfATuningTrialMeetTheChecksToo) {
  Plan plan;
  plan.symbols = {{"new", "n0", {}}, {"all", "n1", {}}, {"past", "n2", {}}};
  plan.checks = {{{equals(Dim::symbol("all"), past + fresh)}, ""}};
  const Sizes sizes = symbols_for(plan, fresh, 64);
  EXPECT_EQ(sizes.at("new"), 64);
  EXPECT_TRUE(plan.checks[0].holds(sizes));
}

TEST(SampleSizes, MeetTheChecks) {
  const Dim h = Dim::symbol("h"), w = Dim::symbol("w"), d = Dim::symbol("d");
  const auto whole = [](const Dim& x) { return floor_div(x, 56) * 56; };
  EXPECT_EQ(sizes_for({h, w, d}, {{equals(h * w * d, whole(h) * whole(w) * whole(d))}}),
            (Sizes{{"d", 56}, {"h", 56}, {"w", 56}}));
  EXPECT_EQ(sizes_for({h, w}, {{equals(h * w, 169)}}), (Sizes{{"h", 13}, {"w", 13}}));
  EXPECT_EQ(sizes_for({h, w, d}, {{equals(h, w)}, {equals(w, d)}}, {{"d", 300}}).at("h"), 300);
}

}  // namespace
}  // namespace ingot
