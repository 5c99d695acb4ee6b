// Artifacts that take other weights.
#include <ingot/ingot.h>

#include "artifact/manifest.h"
#include "artifact/weights/checksums.h"
#include "frontends/safetensors.h"
#include "tests/support/closeness.h"
#include "tests/support/errors.h"
#include "tests/support/fills.h"
#include "tests/support/shell.h"
#include "tests/support/targets.h"

namespace ingot::test {
namespace {

/// The weights of `network`. Those of seed 0 are as before training: zeros, ones and equal ones,
/// which all invite a compiler to depend on them.
NamedTensors network_weights(uint32_t seed) {
  std::mt19937 random(seed);
  NamedTensors weights{{"root_2", Tensor::of<float>({}, {std::numbers::sqrt2_v<float>})}};
  const auto add = [&](const char* name, const Extents& shape, const Fill& untrained) {
    weights[name] =
        random_tensor(shape, DType::f32, seed == 0 ? untrained : uniform(-0.25, 0.5), random);
  };
  add("conv", {32, 16, 3, 3}, normal(0, 0.1));
  for (const char* name : {"gamma", "variance"}) add(name, {32, 1, 1}, one_of({1}));
  for (const char* name : {"beta", "mean"}) add(name, {32, 1, 1}, one_of({0}));
  for (const char* name : {"q", "k", "v", "direction"}) add(name, {32, 32}, one_of({0.125}));
  add("length", {32, 1}, one_of({1}));
  add("lora_a", {2, 32}, normal());
  add("lora_b", {32, 2}, one_of({0}));
  add("bias", {32}, one_of({0}));
  add("gain", {}, one_of({1}));
  return weights;
}

/// A batch norm after Winograd, merged products, a LoRA, a weight norm, a GELU and a learnt scalar.
Graph network(const NamedTensors& weights) {
  Graph g;
  std::map<std::string, Value> w;
  for (const auto& [name, value] : weights) w[name] = g.weight(name, value);
  const Value image =
      conv(g.input("x", {g.dim("batch"), 16, 12, 12}), w["conv"], {}, {.padding = {1}});
  const Value normed =
      (image - w["mean"]) * (w["gamma"] / sqrt(abs(w["variance"]) + 0.5)) + w["beta"];
  const Value tokens = transpose(flatten(relu(normed), 2)) / 4;
  const Value q = matmul(tokens, w["q"] + matmul(w["lora_b"], w["lora_a"]) * 2);
  const Value mixed = attention(q, matmul(tokens, w["k"]), matmul(tokens, w["v"]), {.scale = 0.01});
  const Value unit = w["direction"] / sqrt(sum(w["direction"] * w["direction"], {1}, true));
  const Value h = linear(mixed, w["length"] * unit, w["bias"]);
  g.output("y", h * 0.5 * (1 + erf(h / w["root_2"])) * w["gain"]);
  return g;
}

class ReplacedWeights : public OnEachTarget {
 protected:
  Artifact compiled(const NamedTensors& weights, const std::string& name) const {
    CompileOptions options{
        .target = GetParam(), .output = folder.path() / name, .replaceable = true};
    if (GetParam() == "nvidia-h100") options.precision = DType::f16;
    return compile(network(weights), options);
  }

  static void expect_same_files(const Artifact& got, const Artifact& want) {
    for (const std::string& file : read_manifest(want.folder()).files)
      EXPECT_TRUE(read_file(got.folder() / file) == read_file(want.folder() / file)) << file;
  }

  TemporaryFolder folder;
};
INGOT_ON_TARGETS(ReplacedWeights, "host", "nvidia-h100", "ascend-910b");

TEST_P(ReplacedWeights, GiveTheArtifactThatACompileWould) {
  INGOT_LONG_TEST_IF(GetParam() == "ascend-910b" || (GetParam() == "nvidia-h100" && !has_gpu()));
  if (const std::string why = missing_toolchain(GetParam()); !why.empty()) GTEST_SKIP() << why;
  const Artifact untrained = compiled(network_weights(0), "untrained");
  const Manifest manifest = read_manifest(untrained.folder());
  for (const auto& [port, is_replaceable] : manifest.weights)
    EXPECT_EQ(is_replaceable, port.name != "root_2") << port.name;
  EXPECT_EQ(manifest.steps.front().config.starts_with("Winograd"), GetParam() == "host");
  EXPECT_EQ(
      std::ranges::count_if(manifest.steps, [](const auto& step) { return !step.product.empty(); }),
      2);

  NamedTensors weights = network_weights(1);
  const Artifact trained = replace_weights(untrained, weights, folder.path() / "trained");
  expect_same_files(trained, compiled(weights, "compiled"));

  // Each of these is packed together with others, which must come from the artifact.
  for (const char* name : {"k", "variance", "lora_a"}) {
    weights[name] = network_weights(2).at(name);
    replace_weights(trained, {{name, weights[name]}}, trained.folder());
  }
  expect_same_files(trained, compiled(weights, "compiled"));

  if (const std::string why = reason_to_skip(trained); !why.empty()) GTEST_SKIP() << why;
  std::mt19937 random;
  const NamedTensors inputs{{"x", random_tensor({2, 16, 12, 12}, DType::f32, normal(), random)}};
  const OutputCheck check = verify(network(weights), trained, inputs).at(0);
  EXPECT_TRUE(check.passed) << check.detail;
  if (manifest.weights_file.ends_with(".weights")) {
    EXPECT_TRUE(untrained.load({.weights = trained.folder() / manifest.weights_file}).run(inputs) ==
                trained.load().run(inputs));
  }
}

TEST(ReplacedWeight, IsRefusedByNameAndNothingIsWritten) {
  const TemporaryFolder folder;
  const fs::path out = folder.path() / "new";
  const NamedTensors weights = network_weights(0);
  const Artifact old =
      compile(network(weights), {.output = folder.path() / "old", .replaceable = true});
  const auto replace = [&](const std::string& name, const Tensor& value) {
    replace_weights(old, {{name, value}}, out);
  };
  EXPECT_REFUSED(replace("gama", weights.at("gamma")), "no weight 'gama'");
  EXPECT_REFUSED(replace("q", Tensor(DType::f32, {32, 31})),
                 "weight 'q' is f32[32, 31], but the artifact takes f32[32, 32]");
  EXPECT_REFUSED(replace("q", Tensor(DType::f16, {32, 32})), "weight 'q' is f16");
  EXPECT_REFUSED(replace("root_2", Tensor::of<float>({}, {2})), "weight 'root_2' has other values");
  Tensor infinite(DType::f32, {32, 16, 3, 3});
  infinite.values<float>()[7] = INFINITY;
  EXPECT_REFUSED(replace("conv", infinite), "'conv', 'gamma', 'variance' holds inf");

  const std::string recipes = read_file(old.folder() / "model.recipes.json");
  const auto damage = [&](const std::string& from, const std::string& to) {
    write_file(old.folder() / "model.recipes.json",
               std::string(recipes).replace(recipes.find(from), from.size(), to));
    Checksums().write(old.folder(), read_manifest(old.folder()));
    replace_weights(old, weights, out);
  };
  EXPECT_REFUSED(damage("\"format_version\":1", "\"format_version\":2"), "use a newer ingot");
  EXPECT_REFUSED(damage("\"strides\":[", "\"strides\":[9,"), "does not fit");
  EXPECT_REFUSED(damage("\"packed\"", "\"pecked\""), "model.recipes.json is damaged");
  EXPECT_FALSE(fs::exists(out));
}

}  // namespace
}  // namespace ingot::test
