// What is particular to the Triton backend. The op tests run on it too.
#include <regex>

#include "artifact/manifest.h"
#include "frontends/npy.h"
#include "targets/targets.h"
#include "tests/support/cases.h"
#include "tests/support/errors.h"
#include "tests/support/shell.h"
#include "tests/support/targets.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

class Triton : public testing::Test {
 protected:
  Artifact build(const Graph& graph, const std::string& target = "ascend-910b") const {
    return compile(graph, {.target = target, .output = folder.path() / "out"});
  }
  std::string with_buffer_of(int64_t bytes) const {
    DeviceProfile profile = find_target("ascend-910b");
    profile.triton.buffer_bytes = bytes;
    write_file(folder.path() / "profile.yaml", to_yaml(profile));
    return folder.path() / "profile.yaml";
  }
  std::string first_config(const Graph& graph, const std::string& target) const {
    return read_manifest(build(graph, target).folder()).steps.front().config;
  }

  /// Each kind of kernel once.
  static Graph sampler(DType dtype) {
    Graph g;
    const Dim n = g.dim("n");
    const Value x = g.input("x", {n, 48}, dtype), ids = g.input("ids", {n}, DType::i64);
    const Value weight = g.constant(Tensor(dtype, {40, 48}));
    const Value heads = reshape(x, {1, 1, n, 48});
    g.output("product", gelu(matmul(x, transpose(weight))));
    g.output("mean", mean(x, {0}));
    g.output("argmax", argmax(x));
    g.output("dot", dot(select(x, 1, 0), select(x, 1, 1)));
    g.output("rows", concat({softmax(x), layer_norm(x), gather(weight, ids), tanh(x)}, 1));
    g.output("attention", attention(heads, heads, heads));
    const Value images = reshape(x, {1, 8, n, 6});
    g.output("conv", conv(images, g.constant(Tensor(dtype, {5, 8, 3, 3})), {}, {.padding = {1}}));
    return g;
  }

  TemporaryFolder folder;
};

class RunningTriton : public Triton {
  void SetUp() override {
    if (!test::has_triton()) GTEST_SKIP() << "python3 has no Triton";
  }
};

TEST_F(Triton, EveryLoadAndStoreIsMasked) {
  const std::string source = read_file(build(sampler(DType::f32)).folder() / "model.py");
  const std::regex access(R"(tl\.(load|store)\(.*)");
  int count = 0;
  for (std::sregex_iterator i(source.begin(), source.end(), access), end; i != end; ++i, ++count)
    EXPECT_THAT(i->str(), testing::ContainsRegex("mask=[a-z]"));
  EXPECT_GT(count, 20);
}

TEST_F(Triton, BlocksFollowTheBuffer) {
  Graph g;
  g.output("y", g.input("a", {g.dim("n")}) + g.input("b", {g.dim("n")}));
  // Three tensors and two temporaries of 4096 floats fill 80 of the 96 KB.
  EXPECT_EQ(first_config(g, "ascend-910b"), "block 1x4096");
  EXPECT_EQ(first_config(g, with_buffer_of(48 << 10)), "block 1x1024");
}

TEST_F(Triton, ProductsCountThePaddingOfTheirRows) {
  Graph g;
  g.output("y", matmul(g.input("a", {500, 500}, DType::f16), g.input("b", {500, 500}, DType::f16)));
  // Each row of A, of B and of the sums takes 512 bytes.
  EXPECT_EQ(first_config(g, "ascend-910b"), "block 64x128x64");
}

TEST_F(Triton, PositionsAvoidWhatAscendLacks) {
  const std::string source = read_file(build(sampler(DType::f32)).folder() / "model.py");
  EXPECT_THAT(source, testing::Not(HasSubstr(" % ")));
  EXPECT_THAT(source, testing::ContainsRegex("index_type\\(.*n_n"));
}

TEST_F(Triton, OtherOpsAreRefusedByName) {
  Graph g;
  const Value x = g.input("x", {1, 4, 8, 8});
  g.output("y", cumsum(conv(x, g.constant(Tensor(DType::f32, {4, 4, 3, 3}))), 1));
  EXPECT_THAT([&] { build(g); },
              testing::ThrowsMessage<Error>(HasSubstr("has no kernel for cumsum")));
  EXPECT_FALSE(fs::exists(folder.path() / "out"));
}

TEST_F(Triton, TheInterpreterIsNotTimed) {
  build(sampler(DType::f32));
  for (const char* command : {"ingot bench out", "ingot profile out"})
    EXPECT_THAT(shell(folder.path(), command).err, HasSubstr("which ingot does not time"));
}

TEST_F(RunningTriton, DotsOfAnyLength) {
  const auto check = [](int64_t length, const std::string& target) {
    Cases c;
    const Fill positive = uniform(0.1, 1);
    c.check("dot",
            dot(c.input({length}, DType::f32, positive), c.input({length}, DType::f32, positive)));
    c.run(target);
  };
  check(61'441, "ascend-910b");  // One more than whole blocks.
  // Blocks of 1024 make parts of 8192; the second stage takes 128 of these 147 at a time.
  check(1'200'007, with_buffer_of(32 << 10));
}

TEST_F(RunningTriton, ConvolutionsAndPools) {
  Cases c;
  const Value x = c.input({c.dim({2, 1}), 20, c.dim({5, 3}), 6});
  const ConvOptions uneven{.stride = {2, 1}, .padding = {1, 0, 2, 1}, .dilation = {1, 2}};
  c.check("dense", relu(conv(x, c.weight({7, 20, 3, 2}), c.weight({7}), uneven)));
  c.check("groups", conv(x, c.input({10, 10, 1, 3}), {}, {.groups = 2}));
  c.check("small groups", conv(x, c.weight({20, 2, 3, 3}), {}, {.padding = {1}, .groups = 10}));
  c.check("f16 in 3-D",
          conv(c.input({1, 3, 3, 4, 5}, DType::f16), c.weight({4, 3, 2, 2, 2}, DType::f16)));
  PoolOptions overhanging{.stride = {2}, .padding = {1}, .ceil_mode = true};
  c.check("max", max_pool(x, {3}, overhanging));
  for (const bool counts_padding : {false, true}) {
    overhanging.count_include_pad = counts_padding;
    c.check(fmt::format("average {}", counts_padding), avg_pool(x, {3}, overhanging));
  }
  c.run("ascend-910b");
  if (has_gpu()) c.run("triton-cuda");
}

TEST_F(RunningTriton, BadRunsNameTheirCause) {
  INGOT_LONG_TEST();
  Graph g;
  const std::string name = "a\"\"\"'\\\n# é {x}";
  g.set_origins({name});
  g.output(name + "y", gather(g.constant(Tensor::of<float>({3}, {5, 6, 7})),
                              g.input(name, {g.dim(name, {1, 2})}, DType::i64)));
  Model model = build(g).load();
  const auto run = [&](const std::vector<int64_t>& ids) {
    return model.run({{name, Tensor::of<int64_t>({std::ssize(ids)}, ids)}}).at(name + "y");
  };
  EXPECT_THAT(run({-1, 0}).to_vector<float>(), testing::ElementsAre(7, 5));
  EXPECT_REFUSED(run({0, 3}), "index 3 is out of range for an axis of size 3");
  EXPECT_REFUSED(run({0, 0, 0}), "the model takes 1 to 2");
}

TEST_F(RunningTriton, TheRunnerConvertsOnlyWhatFits) {
  Graph g;
  g.output("y", -g.input("x", {1}, DType::i64));
  build(g);
  const auto run = [&](const Tensor& x) {
    write_npy(folder.path() / "x.npy", x);
    return shell(folder.path(), "python3 out/ingot_run.py --inputs . --outputs .");
  };
  EXPECT_THAT(run(Tensor::of<float>({1}, {1.5})).err, HasSubstr("does not fit"));
  ASSERT_EQ(run(Tensor::of<int32_t>({1}, {3})).status, 0);
  EXPECT_EQ(read_npy(folder.path() / "y.npy"), Tensor::of<int64_t>({1}, {-3}));
}

/// The interpreter accepts much that Triton's compiler does not.
TEST_F(RunningTriton, KernelsCompileForAnH100) {
  INGOT_LONG_TEST();
  build(sampler(DType::bf16), "triton-cuda");
  const Finished compiled = shell(folder.path(), "python3 '" INGOT_SOURCE_DIR
                                                 "/tests/backends/compile_triton.py' out/model.py");
  EXPECT_EQ(compiled.status, 0) << compiled.err;
  EXPECT_THAT(compiled.out, HasSubstr("attention"));
}

}  // namespace
}  // namespace ingot::test
