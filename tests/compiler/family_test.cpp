// One library for all processors of an architecture.
#include <gmock/gmock.h>

#include "artifact/manifest.h"
#include "compiler/compile.h"
#include "compiler/replace_weights.h"
#include "compiler/verify.h"
#include "frontends/tensor_folder.h"
#include "ops/builders.h"
#include "runtime/cpu/features.h"
#include "targets/instruction_sets.h"
#include "tests/support/errors.h"
#include "tests/support/fills.h"
#include "tests/support/shell.h"
#include "tests/support/targets.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

class Families : public testing::Test {
 protected:
  void SetUp() override {
    if (host_architecture() != "x86_64" || !rt::has_avx2()) GTEST_SKIP() << "this needs AVX2";
  }

  Tensor drawn(const Extents& shape) { return random_tensor(shape, DType::f32, normal(), random); }

  /// Each instruction set orders the columns of its gate in another way, and pads the last product.
  Graph gated() {
    Graph g;
    const Value x = g.input("x", {3, 256});
    const Value y = silu(matmul(x, g.weight("gate", drawn({256, 128})))) *
                    matmul(x, g.weight("up", drawn({256, 128})));
    g.output("y", matmul(y, g.weight("down", drawn({128, 75}))));
    inputs = {{"x", drawn({3, 256})}};
    return g;
  }

  Artifact build(const Graph& graph, const std::string& target, CompileOptions options = {}) const {
    options.target = target;
    options.output = folder.path() / target;
    options.tuning.ignore_database = true;
    return compile(graph, options);
  }

  /// Returns the bytes of the family's weights over those of one target's.
  double expect_bits_of_single_targets(const Graph& graph, const CompileOptions& options) {
    const Artifact family = build(graph, "x86-64", options);
    std::vector<std::pair<std::string, std::string>> twins{{"avx2", "x86-avx2"}};
    if (wants_long_tests()) twins.emplace_back("baseline", "portable");
    if (wants_long_tests() && rt::has_avx512()) twins.emplace_back("avx512", "x86-avx512");
    for (const auto& [variant, target] : twins) {
      Model capped = family.load({.max_variant = variant});
      EXPECT_EQ(capped.variant(), variant);
      EXPECT_TRUE(capped.run(inputs) == build(graph, target, options).load().run(inputs))
          << variant;
    }
    for (const char* cap : {"baseline", "amx"})
      EXPECT_TRUE(verify(graph, family, inputs, {.max_variant = cap}).at(0).passed) << cap;
    return static_cast<double>(read_manifest(family.folder()).weight_bytes) /
           static_cast<double>(read_manifest(folder.path() / "x86-avx2").weight_bytes);
  }

  /// What the runner says when it checks the family against this processor's answers.
  std::string on_emulator(const std::string& emulator, const Artifact& family) const {
    const Finished run = shell(
        folder.path(),
        fmt::format(
            "{0} {1}/runner {1}/libmodel.so --inputs inputs --expected answers --seconds 0.001",
            emulator, family.folder().filename().string()));
    EXPECT_EQ(run.status, 0) << emulator << '\n' << run.out << run.err;
    return run.out;
  }

  void write_case(const Artifact& artifact) const {
    write_tensor_folder(folder.path() / "inputs", inputs);
    write_tensor_folder(folder.path() / "answers", artifact.load().run(inputs));
  }

  std::mt19937 random;
  NamedTensors inputs;
  TemporaryFolder folder;
};

TEST_F(Families, FloatsAreStoredOnceAndGiveEachTargetsBits) {
  EXPECT_LT(expect_bits_of_single_targets(gated(), {}), 1.05);
  EXPECT_THAT(read_manifest(folder.path() / "x86-64").variants,
              testing::ElementsAre("baseline", "avx2", "avx512"));
  EXPECT_REFUSED(Model(folder.path() / "x86-64", {.max_variant = "sdot"}), "no variant 'sdot'");
  EXPECT_REFUSED(build(gated(), "x86-64", {.tuning = {.seconds = 1}}), "cannot be tuned");
}

TEST_F(Families, NibblesAreStoredOnce) {
  INGOT_LONG_TEST();
  EXPECT_LT(expect_bits_of_single_targets(gated(), {.quantize = Quantization::int4}), 1.1);
}

TEST_F(Families, BytesAreStoredOnce) {
  INGOT_LONG_TEST();
  EXPECT_LT(expect_bits_of_single_targets(gated(), {.quantize = Quantization::int8}), 1.1);
}

TEST_F(Families, ConvolutionsAreStoredOnce) {
  INGOT_LONG_TEST();
  Graph g;
  Value x = g.input("x", {1, 3, 12, 12});
  for (const int64_t outputs : {24, 48, 36})
    x = relu(conv(x, g.constant(drawn({outputs, x.size(1).value(), 3, 3})),
                  g.constant(drawn({outputs})), {.padding = {1}}));
  g.output("y", x);
  inputs = {{"x", drawn({1, 3, 12, 12})}};
  EXPECT_LT(expect_bits_of_single_targets(g, {}), 1.05);
}

TEST_F(Families, TakeNewWeights) {
  INGOT_LONG_TEST();
  const Artifact old = build(gated(), "x86-64", {.replaceable = true});
  const Graph twin = gated();
  NamedTensors weights;
  for (const auto& [name, weight] : twin.weights()) weights.emplace(name, weight.value);
  const Artifact fresh = replace_weights(old, weights, folder.path() / "fresh");
  for (const char* cap : {"baseline", "amx"})
    EXPECT_TRUE(verify(twin, fresh, inputs, {.max_variant = cap}).at(0).passed) << cap;
}

TEST_F(Families, EachX86TakesItsVariant) {
  if (!find_program("qemu-x86_64")) GTEST_SKIP() << "qemu-user is not installed";
  const Artifact family = build(gated(), "x86-64");
  write_case(family);
  ASSERT_EQ(shell(family.folder(), "make -s -j2 -C src runner && mv src/runner .").err, "");
  EXPECT_THAT(on_emulator("qemu-x86_64 -cpu qemu64", family), HasSubstr("variant baseline"));
  EXPECT_THAT(on_emulator("qemu-x86_64 -cpu SandyBridge", family), HasSubstr("variant baseline"));
  EXPECT_THAT(on_emulator("qemu-x86_64 -cpu Haswell", family), HasSubstr("variant avx2"));
}

TEST_F(Families, EachArmTakesItsVariant) {
  INGOT_LONG_TEST();
  if (!missing_toolchain("arm-neoverse-n1").empty() || !find_program("qemu-aarch64"))
    GTEST_SKIP() << "g++-aarch64-linux-gnu or qemu-user is not installed";
  const Graph graph = gated();
  const Artifact family = build(graph, "arm64", {.quantize = Quantization::int4});
  EXPECT_TRUE(verify(graph, family, inputs).at(0).passed);
  write_case(family);
  for (const auto& [cpu, variant] :
       {std::pair{"cortex-a53", "neon"}, {"neoverse-n1", "sdot"}, {"max", "i8mm"}}) {
    EXPECT_THAT(
        on_emulator(fmt::format("qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu {}", cpu), family),
        HasSubstr(fmt::format("variant {}", variant)));
  }
}

}  // namespace
}  // namespace ingot::test
