#include "artifact/manifest.h"

#include <gmock/gmock.h>

#include "ops/ops.h"
#include "passes/pipeline.h"
#include "plan/planner.h"
#include "targets/targets.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

/// The manifest as a later command reads it.
Manifest stored_manifest(Graph graph) {
  optimize(graph);
  const DeviceProfile target = find_target("x86-avx2");
  const TemporaryFolder folder;
  write_file(folder.path() / Manifest::file_name,
             to_json(describe_artifact("m", graph, emit(make_plan(graph), target), target)));
  return read_manifest(folder.path());
}

TEST(Manifests, LimitEachIndexToItsSmallestTable) {
  Graph g;
  const Shape shape{g.dim("batch"), g.dim("seq")};
  const Value ids = g.input("ids", shape, DType::i64), kinds = g.input("kinds", shape, DType::i32);
  const Value mask = g.input("mask", shape, DType::i64);
  const auto table = [&](int64_t rows) { return g.constant(Tensor(DType::f32, {rows, 32})); };
  ScalarBuilder builder;
  const std::vector rows{builder.input(DType::f32), builder.input(DType::f32)};
  const Lookup added{builder.finish(builder.call(Fn::add, rows)), 2};
  g.output("looked up", g.add(added, {table(40), ids, table(2), kinds}));
  g.output("gathered", gather(table(50), ids) * cast(unsqueeze(mask, -1), DType::f32));
  const Manifest manifest = stored_manifest(g);
  EXPECT_EQ(manifest.inputs[0].index_limit, Dim(40));
  EXPECT_EQ(manifest.inputs[1].index_limit, Dim(2));
  EXPECT_EQ(manifest.inputs[2].index_limit, std::nullopt);
}

TEST(Manifests, ThatAreDamagedAreRefused) {
  EXPECT_REFUSED(parse_manifest(R"({"format_version": 1e39})"), "1e+39 is out of range");
  EXPECT_REFUSED(parse_manifest(std::string(100'000, '[')), "nested more than 32 levels");
}

TEST(Manifests, NameTheTypeThatAStepMultiplies) {
  Graph g;
  const Value x = g.input("x", {1, 4, 24, 32}, DType::f16);
  g.output("attended", g.add(Attention{.scores = ScalarProgram::identity(DType::f32)}, {x, x, x}));
  g.output("convolved", conv(x, g.constant(Tensor(DType::f16, {8, 4, 2, 2}))));
  g.output("summed", sum(x));
  std::map<std::string, DType> types;
  for (const Manifest::Step& step : stored_manifest(g).steps)
    types[step.operations.front()] = step.arithmetic;
  EXPECT_EQ(types.at("attention"), DType::f16);
  EXPECT_EQ(types.at("conv"), DType::f16);
  EXPECT_EQ(types.at("sum"), DType::f32);
}

}  // namespace
}  // namespace ingot
