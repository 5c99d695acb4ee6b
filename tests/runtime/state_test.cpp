// What callers see of a state.
#include <thread>

#include "compiler/compile.h"
#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"
#include "tests/support/shell.h"
#include "tests/support/targets.h"

namespace ingot::test {
namespace {

/// Looks up tens, keeps them all in `seen`, and gives their sums. `count` counts the runs.
Graph keeper(bool counts) {
  Graph g;
  const Dim batch = g.dim("batch");
  const Value tens = gather(g.constant(floats({3}, {0, 10, 20})),
                            g.input("ids", {batch, g.dim("new")}, DType::i64));
  const Value all = concat({g.input("seen", {batch, g.dim("past", {.max = 200})}), tens}, 1);
  g.output("sums", sum(all, {1}));
  g.output("all", all);
  g.state("seen", "all");
  if (!counts) return g;
  g.output("counted", g.input("count", {batch}) + 1);
  g.state("count", "counted");
  return g;
}

Tensor feed(Model& model, const Extents& ids, int64_t batch = 1) {
  return model.run({{"ids", ingot::integers({batch, std::ssize(ids) / batch}, ids)}}).at("sums");
}

class States : public OnEachTarget {
 protected:
  void SetUp() override {
    if (GetParam() != "host" && !has_gpu()) GTEST_SKIP() << "there is no GPU";
  }
  Model load(const Graph& graph, CompileOptions options = {}) const {
    options.target = GetParam();
    options.output = folder.path() / "out";
    return compile(graph, options).load();
  }

  TemporaryFolder folder;
};
INGOT_ON_TARGETS(States, "host", "nvidia-h100");

TEST_P(States, GrowGoBackAndMove) {
  Model model = load(keeper(false));
  EXPECT_EQ(feed(model, {1, 2, 0, 1}, 2), floats({2}, {30, 10}));
  for (int i = 0; i < 99; ++i) feed(model, {1, 2}, 2);
  model.reserve(5000);
  EXPECT_EQ(feed(model, {1, 2}, 2), floats({2}, {1030, 2010}));
  EXPECT_EQ(model.length(), 102);
  model.rewind(3);
  EXPECT_EQ(model.get_state().at("seen"), floats({2, 3}, {10, 20, 10, 0, 10, 20}));

  Model fork = model.session();
  EXPECT_EQ(fork.length(), 0);
  fork.set_state(model.get_state());
  model.reset();
  EXPECT_EQ(feed(model, {2}), floats({1}, {20}));
  EXPECT_EQ(feed(fork, {0, 1}, 2), floats({2}, {40, 40}));
}

TEST_P(States, StayAsTheyWereAfterAFailure) {
  Model model = load(keeper(true));
  feed(model, {1, 2});
  const NamedTensors before = model.get_state();
  EXPECT_EQ(before.at("count"), floats({1}, {1}));
  EXPECT_REFUSED(feed(model, {1, 3}), "out of range");
  EXPECT_REFUSED(feed(model, {1, 1}, 2), "batch");
  EXPECT_REFUSED(model.rewind(3), "hold 2");
  EXPECT_REFUSED(model.rewind(1), "'count' was replaced at 2 positions");
  EXPECT_REFUSED(model.reserve(int64_t{1} << 60), "cannot reserve");
  EXPECT_REFUSED(model.set_state({{"seen", counting({2, 2})}}), "disagree on batch");
  EXPECT_REFUSED(model.set_state({{"seen", counting({2})}}), "rank");
  EXPECT_REFUSED(model.set_state({{"other", counting({2})}}), "no state 'other'");
  EXPECT_REFUSED(model.run({{"ids", ingot::integers({1, 1}, {0})}, {"count", counting({1})}}),
                 "is a state");
  EXPECT_EQ(model.get_state(), before);

  feed(model, Extents(199, 0));
  EXPECT_REFUSED(feed(model, {1}), "holds 201 positions, and the model takes at most 200");
  EXPECT_EQ(model.length(), 201);
}

TEST_P(States, OfSessionsAreApart) {
  const Model model = load(keeper(true));
  std::vector<std::jthread> users;
  for (const int64_t id : {0, 1, 2}) {
    users.emplace_back([id, session = model.session()]() mutable {
      for (int64_t i = 1; i < 150; ++i)
        ASSERT_EQ(feed(session, {id}), floats({1}, {static_cast<float>(10 * id * i)}));
    });
  }
}

TEST_P(States, MayTradePlaces) {
  Graph g;
  const Value a = g.input("a", {}), b = g.input("b", {});
  g.output("y", a + b + g.input("x", {}));
  g.output("next a", b);
  g.output("next b", g.outputs().front().value);
  Model model = load(g, {.state = {{"a", "next a"}, {"b", "next b"}}});
  model.run({{"x", floats({}, {1})}});
  for (const float fibonacci : {1.0F, 2.0F, 3.0F, 5.0F, 8.0F})
    EXPECT_EQ(model.run({{"x", floats({}, {0})}}).at("y"), floats({}, {fibonacci}));
}

TEST_P(States, OfFixedSizeTakeScatters) {
  const Graph graph = OnnxModel(24)
                          .input("cache", "2 3 1")
                          .input("x", "2 1 1")
                          .input("at", "2", int64)
                          .node("TensorScatter", "cache x at", "y")
                          .load();
  Graph g = graph;
  g.output("sum", sum(g.outputs().front().value));
  Model model = load(g, {.state = {{"cache", "y"}}});
  model.run({{"x", floats({2, 1, 1}, {1, 2})}, {"at", ingot::integers({2}, {0, 2})}});
  EXPECT_EQ(
      model.run({{"x", floats({2, 1, 1}, {3, 4})}, {"at", ingot::integers({2}, {1, 2})}}).at("sum"),
      floats({}, {8}));
  EXPECT_EQ(model.get_state().at("cache"), floats({2, 3, 1}, {1, 3, 0, 0, 0, 4}));
}

TEST_P(States, MayBecomeEmpty) {
  Graph g;
  const Value all = concat({g.input("rest", {g.dim("old")}), g.input("x", {g.dim("new")})}, 0);
  const Dim whole = floor_div(all.size(0), 2) * 2;
  g.output("pairs", slice(all, 0, 0, whole));
  g.output("next", slice(all, 0, whole, all.size(0)));
  Model model = load(g, {.state = {{"rest", "next"}}});
  model.run({{"x", floats({1}, {1})}});
  EXPECT_EQ(model.run({{"x", floats({1}, {2})}}).at("pairs"), floats({2}, {1, 2}));
  EXPECT_EQ(model.run({{"x", floats({2}, {3, 4})}}).at("pairs"), floats({2}, {3, 4}));
}

TEST_P(States, GrowByNestedConcatsAndNeverFromZeros) {
  Graph g;
  const Value x = g.input("x", {1}), past = g.input("past", {g.dim("old", {.min = 1})});
  const Value all = concat({concat({past, x}, 0), x * 2}, 0);
  g.output("sum", sum(all));
  g.output("present", all);
  Model model = load(g, {.auto_state = true});
  const NamedTensors one{{"x", floats({1}, {1})}};
  EXPECT_REFUSED(model.run(one), "at least 1");
  model.set_state({{"past", floats({1}, {10})}});
  model.run(one);
  model.rewind(2);
  EXPECT_EQ(model.run(one).at("sum"), floats({}, {14}));
}

TEST_P(States, ThatAScatterAddsToSurviveAFailure) {
  Graph g;
  const Value at = g.input("at", {2}, DType::i64);
  const Value next = scatter(g.input("state", {2}), at, g.input("x", {2}), 0, Combine::add);
  g.output("sum", sum(next));
  g.output("next_state", next);
  Model model = load(g, {.auto_state = true});
  const auto add_at = [&](int64_t second) {
    return model.run({{"at", ingot::integers({2}, {0, second})}, {"x", floats({2}, {1, 2})}});
  };
  add_at(1);
  EXPECT_REFUSED(add_at(2), "out of range");
  EXPECT_EQ(add_at(1).at("sum"), floats({}, {6}));
}

TEST_P(States, AreSetInPartAndOutliveAWildReservation) {
  Model model = load(keeper(true));
  model.reserve(int64_t{1} << 46);
  model.set_state({{"count", floats({1}, {7})}});
  EXPECT_REFUSED(feed(model, {1}), "is given up");
  feed(model, {1});
  model.set_state({{"seen", floats({1, 1}, {5})}});
  EXPECT_EQ(feed(model, {2}), floats({1}, {25}));
  EXPECT_EQ(model.get_state().at("count"), floats({1}, {9}));
}

TEST(StateDeclarations, MustFit) {
  Graph g;
  g.output("y", g.input("x", {2}) * 2);
  EXPECT_REFUSED(g.state("x", "y"), "no output left");
  g.output("sum", sum(g.inputs().front().value));
  EXPECT_REFUSED(g.state("x", "sum"), "cannot become input 'x'");
  EXPECT_REFUSED(g.state("z", "y"), "no input 'z'");
  const TemporaryFolder folder;
  EXPECT_REFUSED(compile(g, {.output = folder.path(), .auto_state = true}), "name the pairs");
  EXPECT_REFUSED(
      compile(g, {.target = "ascend-910b", .output = folder.path(), .state = {{"x", "y"}}}),
      "state");
}

}  // namespace
}  // namespace ingot::test
