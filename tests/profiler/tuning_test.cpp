// Nothing here asserts which candidate is the faster: only what tuning does with its results.
#include <future>

#include "backends/search/keys.h"
#include "passes/pipeline.h"
#include "plan/planner.h"
#include "profiler/tuning/child_process.h"
#include "profiler/tuning/database.h"
#include "profiler/tuning/tuner.h"
#include "profiler/tuning/verdict.h"
#include "targets/targets.h"
#include "tests/support/cases.h"
#include "tests/support/errors.h"
#include "tests/support/shell.h"

namespace ingot::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Trial = Manifest::Trial;

constexpr double ample_seconds = 900;

class Tuning : public testing::Test {
 protected:
  /// A layer to tune, which writes into a concat's slot, and a small product that needs no search.
  static Graph model(const std::string& rows = "batch", Range range = {1, 40}) {
    std::mt19937 random;
    Graph g;
    const auto weight = [&](const Extents& shape) {
      return g.constant(random_tensor(shape, DType::f32, normal(), random));
    };
    const Value x = g.input("x", {g.dim(rows, range), 300}),
                y = relu(linear(x, weight({50, 300}), weight({50})));
    g.output("y", concat({y, matmul(slice(y, 1, 0, 4), weight({4, 3}))}, 1));
    return g;
  }

  static void expect_right(const Graph& graph, const Artifact& artifact, const Extents& batches) {
    std::mt19937 random;
    for (const int64_t batch : batches) {
      const OutputCheck check =
          verify(graph, artifact,
                 {{"x", random_tensor({batch, 300}, DType::f32, normal(), random)}})
              .front();
      EXPECT_TRUE(check.passed) << "at batch " << batch << ": " << check.detail;
    }
  }

  static std::vector<Search> searches_of(Graph graph, const DeviceProfile& target,
                                         bool allow_blas = false) {
    optimize(graph);
    return list_searches(make_plan(graph), target, allow_blas);
  }

  /// Says in the database that a candidate won a range.
  void declare_winner(const DeviceProfile& target, const Search& search, size_t range,
                      const std::string& config) const {
    TuningDatabase(database).store(
        {device_key(target), kernels_key(target), search.key, search.ranges.at(range).range},
        {search.ranges[range].range.min, config, {{config, 1}}});
  }

  Manifest compiled(const Graph& graph, TuningOptions tuning,
                    const std::string& target = "host") const {
    tuning.database = database;
    return read_manifest(
        compile(graph, {.target = target, .output = out, .tuning = tuning}).folder());
  }

  /// A profile whose compiler first runs a shell command on the trial model's kernels.
  std::string sabotaged(const std::string& command) const {
    DeviceProfile profile = find_target("host");
    profile.toolchain.kernel_compiler = folder.path() / "compiler";
    write_file(profile.toolchain.kernel_compiler, fmt::format(R"(#!/bin/sh
for file; do case $file in kernels*.cpp) if grep -q ingot_candidate $file; then {}; fi; esac; done
exec c++ "$@"
)",
                                                              command));
    fs::permissions(profile.toolchain.kernel_compiler, fs::perms::owner_all);
    write_file(folder.path() / "profile.yaml", to_yaml(profile));
    return folder.path() / "profile.yaml";
  }

  TemporaryFolder folder;
  fs::path out = folder.path() / "out", database = folder.path() / "new folder" / "tuning.db";
};

class TuningOnEachTarget : public Tuning, public testing::WithParamInterface<std::string> {};
INGOT_ON_TARGETS(TuningOnEachTarget, "host", "portable", "nvidia-h100");

TEST_P(TuningOnEachTarget, EveryCandidateIsRightAndEachRangeHasAChoice) {
  if (const std::string reason = missing_toolchain(GetParam()); !reason.empty())
    GTEST_SKIP() << reason;
  const bool is_gpu = find_target(GetParam()).backend == "cuda";
  std::mt19937 random;
  write_npy(folder.path() / "w.npy", random_tensor({304, 150}, DType::f32, normal(), random));
  // Through the program, since CUDA does not survive the tuner's fork once a process has used it.
  const auto ingot = [&](const std::string& arguments) {
    return shell(folder.path(), "ingot " + arguments);
  };
  for (const DType dtype : is_gpu ? std::vector{DType::f16, DType::f32} : std::vector{DType::f32}) {
    write_file(folder.path() / "model.yaml", fmt::format(R"(version: 1
dims: {{batch: {{min: 1, max: 40}}}}
inputs: {{x: {{shape: [batch, 304], type: {0}}}}}
weights: {{w: {{file: w.npy, type: {0}}}, small: {{values: [[1, 2], [3, 4]], type: {0}}}}}
nodes:
  y: {{op: matmul, inputs: [x, w]}}
  two: {{op: slice, inputs: x, axis: 1, end: 2}}
  z: {{op: matmul, inputs: [two, small]}}
  along: {{op: amax, inputs: x, axes: 1}}
  across: {{op: amax, inputs: x, axes: 0}}
outputs: [y, z, along, across]
)",
                                                         dtype));
    const std::string compile = "compile model.yaml -o out --target " + GetParam();
    ASSERT_EQ(ingot(compile + " --untuned").status, 0);
    if (is_gpu && shell(folder.path(), "nvidia-smi").status != 0) GTEST_SKIP() << "there is no GPU";
    const Finished tuned = ingot(compile + " --tune 900 --tuning-db tuning.db");
    EXPECT_THAT(tuned.err, Not(HasSubstr("warning")));
    const Manifest manifest = read_manifest(out);
    std::vector<std::string> chosen_ranges;
    for (const Trial& trial : manifest.steps.front().trials) {
      if (trial.is_chosen) chosen_ranges.push_back(trial.range);
    }
    EXPECT_THAT(chosen_ranges, testing::ElementsAre("M=1", "M=2..8", "M=9..32", "M=33..128"));
    for (const Manifest::Step& step : manifest.steps)
      EXPECT_THAT(step.trials, Each(AllOf(Field(&Trial::failure, ""),
                                          Field(&Trial::microseconds, testing::Gt(0)))));
    EXPECT_THAT(manifest.steps.at(1).trials, IsEmpty()) << "gemm_rrr_small_nk needs no search";
    EXPECT_EQ(testing::Value(manifest.steps.front().trials,
                             Contains(Field(&Trial::config, HasSubstr("OpenBLAS")))),
              !is_gpu);
    for (const char* batch : {"1", "5", "40"})
      EXPECT_EQ(ingot(std::string("verify model.yaml out --dim batch=") + batch).status, 0);
    EXPECT_THAT(ingot(compile + " --tune 900 --tuning-db tuning.db").err,
                HasSubstr("and 0 were measured"));
  }
}

TEST_F(Tuning, CrashingHangingAndWrongCandidatesAreDropped) {
  const std::string target = sabotaged(
      "sed -i -e '/candidate_0 == 1)/{n;s/return /return __builtin_trap(), /}' -e '/candidate_0 == "
      "2)/{n;s/return /while (true) asm(\"\"); else if (false) /}' "
      "-e '/candidate_0 == 3)/s/$/ return; else if (false)/' $file");
  const Graph graph = model("batch", {2, 8});
  const std::vector<Trial> trials =
      compiled(graph, {.seconds = ample_seconds}, target).steps.front().trials;
  for (const char* failure : {"it crashed", "it hung", "wrong answer"}) {
    EXPECT_THAT(trials, Contains(AllOf(Field(&Trial::failure, HasSubstr(failure)),
                                       Field(&Trial::is_chosen, false)))
                            .Times(1))
        << failure;
  }
  EXPECT_THAT(trials, Contains(Field(&Trial::is_chosen, true)).Times(1));
  expect_right(graph, Artifact(out), {3});
}

TEST_F(Tuning, TheBudgetEndsABuildThatWouldNeverEnd) {
  EXPECT_THAT(compiled(model(), {.seconds = 0.5}, sabotaged("sleep 100000")).steps.front().trials,
              IsEmpty());
  expect_right(model(), Artifact(out), {3});
}

TEST_F(Tuning, ResultsServeAnotherModelAndNeedNoDevice) {
  for (const char* name : {"host", "nvidia-h100"}) {
    const DeviceProfile target = find_target(name);
    const Search search = searches_of(model(), target).at(0);
    const std::string& config = search.candidates.at(3).config;
    for (const size_t range : {1, 2}) declare_winner(target, search, range, config);
    declare_winner(target, search, 3, "a kernel that is gone");

    Graph other = model("rows", {0, 1000});
    optimize(other);
    Plan plan = make_plan(other);
    tune(plan, other, target, {.database = database});
    const Choice& choice = plan.steps.front().choices.at(0);
    EXPECT_EQ(choice.config, config);
    EXPECT_EQ(choice.range, (Range{2, 32}));
    EXPECT_THAT(emit(plan, target).plan.steps.front().call.config,
                testing::ContainsRegex("M=2..32|rows >= 2 && rows <= 32"));
  }
  EXPECT_THAT(compiled(model(), {}).steps.front().config, HasSubstr("M=2..32"));
  expect_right(model(), Artifact(out), {1, 2, 32, 33});
  EXPECT_THAT(compiled(model(), {.ignore_database = true}).steps.front().config,
              Not(HasSubstr("M=2..32")));
  EXPECT_THAT(compiled(model(), {}, "portable").steps.front().trials, IsEmpty());
}

TEST_F(Tuning, OpenBlasIsLinkedOnlyWhenAllowedAndChosen) {
  const DeviceProfile target = find_target("host");
  const Search search = searches_of(model(), target, true).at(0);
  ASSERT_EQ(search.candidates.back().config, blas_config);
  for (const size_t range : {0, 2}) declare_winner(target, search, range, std::string(blas_config));
  compiled(model(), {});
  EXPECT_THAT(shell(out, "readelf -d libmodel.so").out, Not(HasSubstr("openblas")));
  compiled(model(), {.allow_blas = true});
  EXPECT_THAT(shell(out, "readelf -d libmodel.so").out, HasSubstr("openblas"));
  expect_right(model(), Artifact(out), {1, 8, 9, 31});
}

TEST_F(Tuning, OpenBlasTakesATransposedBOfOneRow) {
  Graph g;
  const Dim k = g.dim("k", {1, 512});
  g.output("y", matmul(g.input("x", {g.dim("m"), k}), transpose(g.input("w", {40, k}))));
  const DeviceProfile target = find_target("host");
  declare_winner(target, searches_of(g, target, true).at(0), 1, std::string(blas_config));
  ASSERT_THAT(compiled(g, {.allow_blas = true}).steps.at(0).config, HasSubstr(blas_config));
  std::mt19937 random;
  EXPECT_TRUE(verify(g, Artifact(out),
                     {{"x", random_tensor({3, 1}, DType::f32, normal(), random)},
                      {"w", random_tensor({40, 1}, DType::f32, normal(), random)}})
                  .front()
                  .passed);
}

TEST_F(Tuning, SearchesAreSharedByEqualStepsAndOrderedByCost) {
  std::mt19937 random;
  Graph g;
  Value x = g.input("x", {g.dim("batch"), 32});
  for (const int64_t n : {32, 32, 32, 500})
    x = matmul(x, g.constant(random_tensor({32, n}, DType::f32, normal(), random)));
  g.output("y", x);
  const std::vector<Search> searches = searches_of(g, find_target("host"));
  ASSERT_EQ(searches.size(), 2);
  EXPECT_THAT(searches[0].key, HasSubstr("M=? N=500 K=32"));
  EXPECT_THAT(searches[1].steps, testing::ElementsAre(0, 1, 2));
}

TEST_F(Tuning, ASearchGrowsOnlyTheDimensionsOfItsSize) {
  Graph g;
  const Value first_token =
      select(g.input("x", {g.dim("batch"), g.dim("seq", {1, 512}), 32}), 1, 0);
  g.output("y", matmul(first_token, g.constant(Tensor(DType::f32, {32, 32}))));
  EXPECT_EQ(searches_of(g, find_target("host")).at(0).ranges.back().points.front(),
            (Sizes{{"batch", 1024}, {"seq", 1}}));
}

TEST_F(Tuning, ConvolutionsOnAGpuHaveAChoiceForEachBatch) {
  std::mt19937 random;
  Graph g;
  Value x = g.input("x", {g.dim("batch"), 64, 14, 14}, DType::f16);
  for (const int64_t stride : {1, 2}) {
    const Value w = g.constant(random_tensor({64, 64, 3, 3}, DType::f16, normal(), random));
    x = conv(x, w, {}, {.stride = {stride}, .padding = {1}});
  }
  g.output("y", x);
  const DeviceProfile target = find_target("nvidia-h100");
  const std::vector<Search> searches = searches_of(g, target);
  ASSERT_EQ(searches.size(), 2);
  declare_winner(target, searches[0], 1, searches[0].candidates.back().config);

  optimize(g);
  Plan plan = make_plan(g);
  tune(plan, g, target, {.database = database});
  EXPECT_THAT(plan.steps.at(searches[1].steps.front()).choices, IsEmpty());
  EXPECT_THAT(emit(plan, target).plan.steps.at(searches[0].steps.front()).call.config,
              HasSubstr("batch >= 2 && batch <= 8"));
}

TEST(Verdict, AWinMustExceedTheNoiseAndCostNothingElsewhere) {
  const Ratios clear{{0.9, 0.91, 0.89, 0.9, 1.7, 0.9, 0.92}},
      noisy{{0.9, 1.2, 0.7, 0.85, 1.1, 0.6, 1.0}};
  const Ratios slight{{0.99, 0.99, 0.99, 0.99, 0.99}}, worse{{1.05, 1.04, 1.05}};
  EXPECT_TRUE(wins({clear, slight}));
  EXPECT_FALSE(wins({noisy}));
  EXPECT_FALSE(wins({slight}));
  EXPECT_FALSE(wins({clear, worse}));
}

// The database

TuningDatabase::Key key_of(int writer, int i) {
  return {"chip", "source", fmt::format("task {}", writer), {i, i}};
}

TEST_F(Tuning, ConcurrentWritersLoseNothing) {
  std::vector<std::future<void>> writers;
  writers.reserve(4);
  for (int writer = 0; writer < 4; ++writer) {
    writers.push_back(std::async(std::launch::async, [=, this] {
      for (int i = 0; i < 10; ++i)
        TuningDatabase(database).store(key_of(writer, i), {i, "winner", {}});
    }));
  }
  for (std::future<void>& writer : writers) writer.get();
  const TuningDatabase all(database);
  for (int i = 0; i < 40; ++i) EXPECT_EQ(all.find(key_of(i / 10, i % 10)).value().size, i % 10);
}

TEST_F(Tuning, AKillMidWriteKeepsAllThatWasStored) {
  int stored = 0;
  for (int round = 0; round < 5; ++round) {
    const auto write_forever = [&](const SendLine& send) {
      TuningDatabase own(database);
      for (int i = stored;; ++i) {
        own.store(key_of(0, i), {i, std::string(50'000, 'x'), {}});
        send("stored");
      }
    };
    const auto soon = std::chrono::steady_clock::now() + std::chrono::milliseconds(50 + 7 * round);
    ASSERT_TRUE(run_in_child(
                    write_forever, soon, [&](const std::string&) { ++stored; }, [] {})
                    .ran_out_of_time);
    const TuningDatabase after(database);
    for (int i = 0; i < stored; ++i) ASSERT_TRUE(after.find(key_of(0, i))) << i;
  }
}

TEST_F(Tuning, VersionOneOpensWhole) {
  fs::create_directories(database.parent_path());
  fs::copy(INGOT_SOURCE_DIR "/tests/profiler/samples/tuning_v1.db", database);
  const Outcome outcome = TuningDatabase(database).find({"chip", "source", "task", {2, 8}}).value();
  EXPECT_EQ(outcome.winner, "fast");
  EXPECT_EQ(outcome.trials.at(1).microseconds, 1.5);
  EXPECT_EQ(outcome.trials.at(2).failure, "it hung");
}

TEST_F(Tuning, ADamagedNewerOrForeignDatabaseIsLeftAsItIs) {
  TuningDatabase(database).store(key_of(0, 0), {});
  const std::string good = read_file(database);
  const auto patched = [&](size_t at, const std::string& bytes) {
    return std::string(good).replace(at, bytes.size(), bytes);
  };
  // The header holds the user version at byte 60 and the application at byte 68.
  for (const auto& [content, cause] : {std::pair{std::string("my notes\n"), "is no database"},
                                       {good.substr(0, 5000), "is damaged"},
                                       {patched(4096, "garbage"), "is damaged"},
                                       {patched(63, "\2"), "format version 2"},
                                       {patched(68, "x"), "another program"}}) {
    write_file(database, content);
    EXPECT_REFUSED(compiled(model(), {.seconds = 1}), cause);
    EXPECT_EQ(read_file(database), content);
  }
  const Finished plain = shell(
      folder.path(), "INGOT_CACHE_DIR='new folder' ingot compile " +
                         shell_text({INGOT_SOURCE_DIR "/examples/digits/model.onnx"}) + " -o out");
  EXPECT_EQ(plain.status, 0);
  EXPECT_THAT(plain.err, HasSubstr("warning: compiling untuned"));
}

}  // namespace
}  // namespace ingot::test
