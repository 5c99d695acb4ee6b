// What keeps the source of a model with hundreds of inputs small.
#include <gmock/gmock.h>

#include "artifact/manifest.h"
#include "ops/ops.h"
#include "passes/pipeline.h"
#include "targets/targets.h"
#include "tests/support/cases.h"
#include "tests/support/targets.h"

namespace ingot {
namespace {

struct Written {
  size_t kernels, source_bytes = 0;
  Manifest manifest{};
};

Written written_for(Graph graph, const std::string& name) {
  optimize(graph);
  const DeviceProfile target = find_target(name);
  const Emitted emitted = emit(make_plan(graph, target), target);
  std::set<std::string> kernels;
  for (const Step& step : emitted.plan.steps) kernels.insert(step.call.kernel);
  Written written{kernels.size()};
  for (const auto& [path, text] : emitted.tree.files) written.source_bytes += text.size();
  written.manifest = parse_manifest(to_json(describe_artifact("m", graph, emitted, target)));
  return written;
}

/// Each input has a batch of its own.
Graph columns(int count, const std::function<Value(Value, int)>& treat, bool widen = false) {
  Graph g;
  std::vector<Value> parts;
  parts.reserve(count);
  for (int i = 0; i < count; ++i) {
    const std::string name = fmt::format("x{}", i);
    parts.push_back(treat(g.input(name, {g.dim(name), widen ? 20 + i : 1}), i));
  }
  g.output("y", concat(parts, 1));
  return g;
}

Value standardised(Value x, int i) { return (x - (0.5 + i)) / (3.0 + i); }

TEST(Sharing, KernelsThatDifferInNumbersOrSymbolsAreOne) {
  for (const char* target : {"x86-avx2", "nvidia-h100", "triton-cuda"})
    EXPECT_LE(written_for(columns(40, standardised), target).kernels, 3) << target;
  const auto active = [](Value x, int) { return relu(x); };
  EXPECT_LE(written_for(columns(40, active, true), "x86-avx2").kernels, 3);
}

TEST(Sharing, AFewKernelsKeepTheirLiterals) {
  const Written written = written_for(columns(12, standardised), "x86-avx2");
  EXPECT_EQ(written.kernels, 12);
  EXPECT_EQ(written.manifest.weight_bytes, 0);
}

Graph sum_of_unnamed_batches(int count) {
  Graph g;
  Value total = g.input("x0", {g.dim("batch0"), 8});
  for (int i = 1; i < count; ++i)
    total = total + g.input(fmt::format("x{}", i), {g.dim(fmt::format("batch{}", i)), 8});
  g.output("y", total);
  return g;
}

TEST(Sharing, SourceIsLinearInTheInputsAndTheManifestLoads) {
  INGOT_LONG_TEST();
  for (const char* target : {"x86-avx2", "triton-cuda"}) {
    const Written half = written_for(sum_of_unnamed_batches(120), target),
                  whole = written_for(sum_of_unnamed_batches(240), target);
    EXPECT_LE(whole.kernels, 4);
    EXPECT_LT(whole.source_bytes, 2.1 * half.source_bytes);
    Sizes sizes;
    for (const auto& [name, range] : whole.manifest.dims) sizes[name] = name == "batch7" ? 5 : 1;
    EXPECT_EQ(whole.manifest.outputs[0].type.shape[0].evaluate(sizes), 5);
  }
}

TEST(Sharing, AManifestThatWouldNotLoadIsNotWritten) {
  Manifest manifest = written_for(sum_of_unnamed_batches(2), "x86-avx2").manifest;
  manifest.dims.clear();
  const TemporaryFolder folder;
  EXPECT_THROW(write_manifest(folder.path(), manifest), Error);
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(Sharing, SharedKernelsComputeEachStepsOwnResult) {
  test::Cases c;
  const Dim batch = c.dim({3, 1});
  std::vector<Value> parts;
  Value total = c.input({batch, 8});
  for (int i = 0; i < 36; ++i) {
    parts.push_back(standardised(c.input({batch, 1}), i));
    parts.push_back(relu(c.input({batch, 20 + i})));
    total = total + c.input({c.dim({i % 2 == 0 ? 3 : 1, i == 30 ? 2 : 1}), 8});
  }
  c.check("columns", concat(parts, 1));
  c.check("total", total);
  c.run("host");
}

}  // namespace
}  // namespace ingot
