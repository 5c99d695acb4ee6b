#include "artifact/build/process.h"
#include "frontends/yaml/ops.h"
#include "graph/files.h"
#include "ops/cumsum.h"
#include "ops/ops.h"
#include "passes/rewrite.h"
#include "targets/instruction_sets.h"
#include "targets/targets.h"
#include "tests/fuzz/graphs/moves.h"
#include "tests/fuzz/graphs/shrink.h"
#include "tests/support/targets.h"

namespace ingot::fuzz {
namespace {

std::vector<Specimen> specimens(uint32_t first, uint32_t count) {
  std::vector<Specimen> all;
  for (uint32_t seed = first; seed < first + count; ++seed) all.push_back(random_specimen(seed));
  return all;
}

bool uses(const Specimen& specimen, std::string_view op) {
  return std::ranges::count(specimen.nodes, op, &Specimen::Node::op) > 0;
}

void expect_no_fault(const Subject& subject, const std::vector<Specimen>& some) {
  int compared = 0, excused = 0;
  for (size_t i = 0; const Verdict& verdict : judge(some, subject)) {
    EXPECT_EQ(verdict.fault, "") << "in graph " << i << ":\n" << to_string(some[i].graph());
    compared += verdict.compared;
    excused += verdict.excused;
    ++i;
  }
  EXPECT_LT(excused * 100, compared);
}

/// Few graphs that have every op between them, bar the unwanted ones.
std::vector<Specimen> with_every_op(const std::function<bool(const Specimen&)>& is_wanted) {
  std::vector<Specimen> all = specimens(0, 1500), some;
  std::erase_if(all, std::not_fn(is_wanted));
  std::set<std::string> missing;
  for (const Specimen& one : all) {
    for (const Specimen::Node& node : one.nodes) missing.insert(node.op);
  }
  // Each time, the graph with the most missing ops for its size.
  const auto yield = [&](const Specimen& one) {
    const auto found = std::ranges::count_if(missing, [&](auto& op) { return uses(one, op); });
    return static_cast<double>(found) / static_cast<double>(one.nodes.size() + 4);
  };
  while (!missing.empty()) {
    for (const Specimen::Node& node :
         some.emplace_back(*std::ranges::max_element(all, {}, yield)).nodes)
      missing.erase(node.op);
  }
  return some;
}

TEST(RandomGraphs, UseEveryOp) {
  const std::vector<Specimen> all = specimens(0, 1500);
  for (const auto& [name, op] : yaml_ops())
    EXPECT_TRUE(std::ranges::any_of(all, [&](const Specimen& one) { return uses(one, name); }))
        << name;
}

TEST(RandomGraphs, MatchTheReference) { expect_no_fault({}, specimens(0, 30)); }
TEST(RandomGraphs, MatchTheReferenceInF16) {
  INGOT_LONG_TEST();
  expect_no_fault({.precision = DType::f16}, specimens(60, 10));
}

TEST(RandomGraphs, MatchTheReferenceIfReplaceable) {
  INGOT_LONG_TEST();
  expect_no_fault({.is_replaceable = true}, specimens(0, 30));
}

class EveryOp : public test::OnEachTarget {};
INGOT_ON_TARGETS(EveryOp, INGOT_CPU_TARGETS, "nvidia-h100", "ascend-910b");

TEST_P(EveryOp, InOneArtifact) {
  const std::string target = test::runnable(GetParam());
  if (const std::string reason = test::missing_toolchain(target); !reason.empty())
    GTEST_SKIP() << reason;
  const DeviceProfile profile = find_target(target);
  if (profile.backend == "cpu" && test::is_at_hand(GetParam()))
    GTEST_SKIP() << "the op tests run on this target";
  const bool is_triton = profile.backend == "triton";
  INGOT_LONG_TEST_IF(is_triton || target == "portable" || target == "x86-avx2" ||
                     target == "spacemit-k1");
  if (is_triton && !test::has_triton()) GTEST_SKIP() << "python3 has no Triton";
  if (is_emulated(profile) && !find_program(profile.emulator.front()))
    GTEST_SKIP() << "the emulator is not installed";
  const std::vector<std::string> lacking{"cumsum", "top_k", "scatter", "non_max_suppression",
                                         "rnn",    "gru",   "lstm"};
  const std::vector<Specimen> some = with_every_op([&](const Specimen& one) {
    return !is_triton ||
           std::ranges::none_of(lacking, [&](const std::string& op) { return uses(one, op); });
  });
  if (profile.backend != "cuda") return expect_no_fault({.target = target}, some);

  const Subject subject{.target = target, .precision = DType::f16};
  const TemporaryFolder folder;
  compile(merged(some).graph(),
          {.target = target, .output = folder.path() / "all", .precision = DType::f16});
  // Asking the driver would spoil it for the judge's child process.
  if (!find_program("nvidia-smi")) GTEST_SKIP() << "compiled, but there is no GPU to run it on";
  expect_no_fault(subject, some);
}

TEST(RandomGraphs, WithEveryOpCompileForEachCard) {
  if (!test::wants_long_tests() || !find_program("nvcc")) GTEST_SKIP() << "a long test for nvcc";
  const Graph graph = merged(with_every_op([](const Specimen&) { return true; })).graph();
  const TemporaryFolder folder;
  for (const std::string& target : builtin_targets()) {
    if (!target.starts_with("nvidia")) continue;
    // An L4 has the least shared memory, of which f32 takes the most.
    const auto precision = target == "nvidia-l4" ? std::nullopt : std::optional(DType::f16);
    EXPECT_NO_THROW(compile(
        graph, {.target = target, .output = folder.path() / target, .precision = precision}));
  }
}

/// Plants a rule as a pass would apply it, and gives the fuzzer graphs with the op that it spoils.
Specimen shrunk_failure(std::string_view op, const Rule& wrong_rule) {
  const Subject subject{.planted_bug = [&](Graph& graph) { rewrite_once(graph, wrong_rule); }};
  std::vector<Specimen> some;
  for (uint32_t seed = 0; some.size() < 6; ++seed) {
    if (Specimen one = random_specimen(seed); uses(one, op) && one.nodes.size() <= 12)
      some.push_back(std::move(one));
  }
  for (size_t i = 0; const Verdict& verdict : judge(some, subject)) {
    if (!verdict.fault.empty()) return shrink({some[i], verdict}, subject).specimen;
    ++i;
  }
  return {};
}

TEST(PlantedBugs, AnAddmmThatForgetsAlphaIsFoundAndShrunk) {
  const Specimen found = shrunk_failure("addmm", [](Value node) -> std::optional<Value> {
    const auto* op = node.as<Addmm>();
    if (!op) return std::nullopt;
    return node.graph().add(Addmm{op->layout, 1, op->beta}, node.operands());
  });
  EXPECT_TRUE(uses(found, "addmm"));
  EXPECT_LE(found.nodes.size(), 2);
}

TEST(PlantedBugs, AnEpsilonOfTheWrongSizeIsFoundAndShrunk) {
  INGOT_LONG_TEST();
  const Specimen found = shrunk_failure("layer_norm", [](Value node) -> std::optional<Value> {
    if (!node.as<Norm>()) return std::nullopt;
    Norm op = *node.as<Norm>();
    op.epsilon += 1e-3;
    return node.graph().add(op, node.operands());
  });
  EXPECT_TRUE(uses(found, "layer_norm") || uses(found, "rms_norm"));
  EXPECT_LE(found.nodes.size(), 2);
}

TEST(PlantedBugs, ACrashIsFoundAndShrunk) {
  const Specimen found = shrunk_failure("cumsum", [](Value node) -> std::optional<Value> {
    if (node.as<CumSum>()) std::abort();
    return std::nullopt;
  });
  EXPECT_TRUE(uses(found, "cumsum"));
  EXPECT_LE(found.nodes.size(), 2);
}

}  // namespace
}  // namespace ingot::fuzz
