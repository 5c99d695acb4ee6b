// What callers see of branches, loops and sizes that depend on data.
#include <atomic>
#include <thread>

#include "artifact/session.h"
#include "compiler/compile.h"
#include "ops/flow.h"
#include "ops/positions.h"
#include "profiler/first_nan.h"
#include "profiler/step_work.h"
#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"
#include "tests/support/shell.h"

namespace ingot::test {
namespace {

class RunsWithFlow : public testing::Test {
 protected:
  Artifact compiled(const Graph& graph) const {
    return compile(graph, {.output = folder.path() / "out"});
  }

  TemporaryFolder folder;
};

TEST_F(RunsWithFlow, TheCallsOfVersion1RefuseALateShapeAndRunHeldGivesIt) {
  Graph g;
  g.output("found", true_positions(g.input("x", {4})));
  compiled(g);
  write_file(folder.path() / "client.c", R"(#include <stdio.h>
#include "out/model.h"
int main(void) {
  const float x[] = {0, 2, 0, 3};
  const int64_t shape[] = {4};
  const ingot_input input = {x, 1, shape};
  ingot_model* model; ingot_context* context; ingot_shape wanted; ingot_result result; ingot_error error;
  if (model_open(0, &model, 0) || model_create_context(model, 0, &context, 0)) return 1;
  if (model_output_shapes(context, &input, &wanted, &error) != INGOT_INVALID_ARGUMENT) return 2;
  if (model_run_held(context, &input, &result, 0) || model_wait(context, 0)) return 3;
  printf("%d %d %s", (int)result.shape.dims[0], (int)((int64_t*)result.data)[1], error.message);
  return 0;
})");
  const Finished finished = shell(folder.path(),
                                  "cc -std=c99 -Wall -Werror client.c out/libmodel.so -o client && "
                                  "LD_LIBRARY_PATH=out ./client");
  EXPECT_THAT(finished.out, testing::StartsWith("2 3 the shape of output 'found' depends on data"))
      << finished.err;
}

TEST_F(RunsWithFlow, BadSizesAndIndicesFailOnlyTheirOwnRun) {
  Graph g;
  const Dim n = read_size(g.input("n", {}, DType::i64));
  g.output("y", scatter(filled(g, {n, n}, DType::f32), g.input("at", {1, 1}, DType::i64),
                        filled(g, {1, 1}, DType::f32, 7)));
  Model model = compiled(g).load();
  const auto run = [&](int64_t size, int64_t at) {
    return model.run({{"n", ingot::integers({}, {size})}, {"at", ingot::integers({1, 1}, {at})}})
        .at("y");
  };
  EXPECT_REFUSED(run(-3, 0), "computes the size -3");
  EXPECT_REFUSED(run(int64_t{1} << 40, 0), "too large");
  EXPECT_REFUSED(run(int64_t{1} << 22, 0), "cannot allocate");
  EXPECT_REFUSED(run(2, 2), "index 2 is out of range for an axis of size 2");
  EXPECT_EQ(run(2, -1), floats({2, 2}, {0, 0, 7, 0}));
}

TEST_F(RunsWithFlow, ALateOutputGetsOnlyTheRoomThatItTurnsOutToNeed) {
  Graph g;
  const Dim n = max(100000 - read_size(g.input("n", {}, DType::i64)), 0);
  g.output("y", filled(g, {n, n, n}, DType::f32, 7));
  EXPECT_EQ(compiled(g).load().run({{"n", ingot::integers({}, {99999})}}).at("y"),
            floats({1, 1, 1}, {7}));
}

TEST_F(RunsWithFlow, AnAbsurdSizeFailsEvenIfNothingIsStored) {
  Graph g;
  const Dim n = read_size(g.input("n", {}, DType::i64));
  g.output("y", sum(broadcast_to(g.input("x", {}), {n, n})));
  Model model = compiled(g).load();
  for (const int bits : {31, 32})
    EXPECT_REFUSED(
        model.run({{"n", ingot::integers({}, {int64_t{1} << bits})}, {"x", floats({}, {1})}}),
        "too large");
}

TEST_F(RunsWithFlow, ALoopWithoutEndCanBeStopped) {
  Graph g;
  const Dim limit = read_size(g.input("turns", {}, DType::i64));
  LoopBuilder loop(g, limit, {g.input("x", {})}, {});
  g.output("y", loop.finish({loop.carried(0) + 1}, {}).front());
  Model model = compiled(g).load();
  const auto run = [&](int64_t turns) {
    return model.run({{"turns", ingot::integers({}, {turns})}, {"x", floats({}, {0})}}).at("y");
  };
  {
    const std::jthread stopper([&](const std::stop_token& token) {
      for (; !token.stop_requested(); std::this_thread::yield()) model.stop();
    });
    EXPECT_REFUSED(run(max_size), "the loop was stopped");
  }
  EXPECT_EQ(run(5), floats({}, {5}));
}

TEST_F(RunsWithFlow, TwinLoopsRunSideBySideUnlessOneNeedsTheOther) {
  for (const bool is_chained : {false, true}) {
    Graph g;
    const Value table = g.input("table", {3, 4}), at = g.input("at", {2, g.dim("n")}, DType::i64);
    const auto sums = [&](int row, Value first) {
      LoopBuilder loop(g, at.size(1), {first}, {table, select(at, 0, row)});
      return loop.finish({loop.carried(0) + gather(loop.read(0), loop.step_of(1))}, {}).front();
    };
    const Value first = sums(0, select(table, 0, 0));
    g.output("y", first - 2 * sums(1, is_chained ? first : select(table, 0, 1)));
    Model model = compiled(g).load({.threads = 2});
    EXPECT_EQ(
        read_file(folder.path() / "out/src/program.cpp").find("Action::fork") == std::string::npos,
        is_chained);
    const auto inputs = [](int64_t last) {
      return NamedTensors{{"table", counting({3, 4})},
                          {"at", ingot::integers({2, 3}, {0, 1, 1, 2, 0, last})}};
    };
    EXPECT_REFUSED(model.run(inputs(3)), "index 3 is out of range");
    EXPECT_EQ(model.run(inputs(2)), evaluate_reference(g, inputs(2)));
  }
}

TEST_F(RunsWithFlow, TheToolsFollowEachTurn) {
  Graph g;
  LoopBuilder loop(g, 4, {g.input("x", {8})}, {});
  g.set_origins({"logarithm"});
  const Value next = log(loop.carried(0));
  g.set_origins({});
  g.output("y", loop.finish({next}, {}).front());
  const Artifact artifact = compiled(g);
  const NamedTensors inputs{{"x", floats({}, {3}).broadcast_to({8})}};
  EXPECT_THAT(find_first_nan(artifact, inputs, {}).value_or(""), testing::HasSubstr("'logarithm'"));
  const Session session(artifact.folder(), {});
  EXPECT_THAT(work_of_steps(BoundCall(session, inputs)),
              testing::Contains(testing::Field(&StepWork::flops, 4 * 8)));
  EXPECT_EQ(
      shell(folder.path(), "ingot profile out --seconds 0.01 -o report.html -o report.json").status,
      0);
}

TEST_F(RunsWithFlow, RandomNumbersFollowFromTheSeed) {
  const Graph graph = OnnxModel()
                          .input("x", "20000")
                          .node("RandomNormalLike", "x", "y", {{"mean", 1.0F}, {"scale", 2.0F}})
                          .load();
  const Artifact artifact = compiled(graph);
  const NamedTensors inputs{{"x", Tensor(DType::f32, {20000})}};
  Model model = artifact.load({.threads = 1, .seed = 7});
  const Tensor first = model.run(inputs).at("y");
  EXPECT_FALSE(first == model.run(inputs).at("y"));
  EXPECT_FALSE(first == artifact.load({.seed = 8}).run(inputs).at("y"));
  EXPECT_TRUE(first == artifact.load({.threads = 3, .seed = 7}).run(inputs).at("y"));
  double sum = 0, squares = 0;
  for (const double x : first.values<float>()) sum += x, squares += (x - 1) * (x - 1);
  EXPECT_NEAR(sum / 20000, 1, 0.06);
  EXPECT_NEAR(squares / 20000, 4, 0.16);
}

}  // namespace

}  // namespace ingot::test
