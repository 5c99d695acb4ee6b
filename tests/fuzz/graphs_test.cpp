#include <ranges>

#include "frontends/yaml/ops.h"
#include "graph/files.h"
#include "passes/rewrite.h"
#include "tests/fuzz/graphs/moves.h"
#include "tests/fuzz/graphs/shrink.h"
#include "tests/support/targets.h"

namespace ingot::fuzz {
namespace {

std::vector<Recipe> recipes(uint32_t first, uint32_t count) {
  std::vector<Recipe> all;
  for (uint32_t seed = first; seed < first + count; ++seed) all.push_back(random_recipe(seed));
  return all;
}

bool uses(const Recipe& recipe, std::string_view op) {
  return std::ranges::count(recipe.nodes, op, &Recipe::Node::op) > 0;
}

void expect_no_fault(const Subject& subject, uint32_t first, uint32_t count) {
  int compared = 0, excused = 0;
  for (uint32_t seed = first; const Verdict& verdict : judge(recipes(first, count), subject)) {
    EXPECT_EQ(verdict.fault, "") << "`fuzz_graphs --count 1 --first " << seed << "` shrinks it";
    compared += verdict.compared;
    excused += verdict.excused;
    ++seed;
  }
  EXPECT_LT(excused * 10, compared);
}

TEST(RandomGraphs, UseEveryOp) {
  const std::vector<Recipe> all = recipes(0, 1500);
  for (const auto& [name, op] : yaml_ops())
    EXPECT_TRUE(std::ranges::any_of(all, [&](const Recipe& one) { return uses(one, name); }))
        << name;
}

TEST(RandomGraphs, MatchTheReference) { expect_no_fault({}, 0, 30); }
TEST(RandomGraphs, MatchTheReferenceInF16) { expect_no_fault({.precision = DType::f16}, 60, 10); }

TEST(RandomGraphs, WithEveryOpCompileForAnH100) {
  if (const std::string reason = test::missing_toolchain("nvidia-h100"); !reason.empty())
    GTEST_SKIP() << reason;
  const std::vector<Recipe> all = recipes(0, 1500);
  std::vector<Recipe> some;
  for (const auto& entry : yaml_ops()) {
    const auto uses_it = [&](const Recipe& one) { return uses(one, entry.first); };
    if (std::ranges::none_of(some, uses_it))
      std::ranges::copy(all | std::views::filter(uses_it) | std::views::take(1),
                        std::back_inserter(some));
  }
  const TemporaryFolder folder;
  EXPECT_NO_THROW(
      compile(merged(some).graph(),
              {.target = "nvidia-h100", .output = folder.path() / "all", .precision = DType::f16}));
}

/// Plants a rule as a pass would apply it, and gives the fuzzer graphs with the op that it spoils.
Recipe shrunk_failure(std::string_view op, const Rule& wrong_rule) {
  const Subject subject{.planted_bug = [&](Graph& graph) { rewrite_once(graph, wrong_rule); }};
  std::vector<Recipe> some;
  for (uint32_t seed = 0; some.size() < 6; ++seed) {
    if (Recipe one = random_recipe(seed); uses(one, op) && one.nodes.size() <= 12)
      some.push_back(std::move(one));
  }
  for (size_t i = 0; const Verdict& verdict : judge(some, subject)) {
    if (!verdict.fault.empty()) return shrink({some[i], verdict}, subject).recipe;
    ++i;
  }
  return {};
}

TEST(PlantedBugs, AnAddmmThatForgetsAlphaIsFoundAndShrunk) {
  const Recipe found = shrunk_failure("addmm", [](Value node) -> std::optional<Value> {
    const auto* op = node.as<Addmm>();
    if (!op) return std::nullopt;
    return node.graph().add(Addmm{op->layout, 1, op->beta}, node.operands());
  });
  EXPECT_TRUE(uses(found, "addmm"));
  EXPECT_LE(found.nodes.size(), 2);
}

TEST(PlantedBugs, AnEpsilonOfTheWrongSizeIsFoundAndShrunk) {
  const Recipe found = shrunk_failure("layer_norm", [](Value node) -> std::optional<Value> {
    if (!node.as<Norm>()) return std::nullopt;
    Norm op = *node.as<Norm>();
    op.epsilon += 1e-3;
    return node.graph().add(op, node.operands());
  });
  EXPECT_TRUE(uses(found, "layer_norm") || uses(found, "rms_norm"));
  EXPECT_LE(found.nodes.size(), 2);
}

TEST(PlantedBugs, ACrashIsFoundAndShrunk) {
  const Recipe found = shrunk_failure("cumsum", [](Value node) -> std::optional<Value> {
    if (node.as<CumSum>()) std::abort();
    return std::nullopt;
  });
  EXPECT_TRUE(uses(found, "cumsum"));
  EXPECT_LE(found.nodes.size(), 2);
}

}  // namespace
}  // namespace ingot::fuzz
